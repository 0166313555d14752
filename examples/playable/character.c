// A figure made in code: a rig, a skinned mesh and two clips.
#include "playable.h"

#include <math.h>

enum { HIPS, CHEST, HEAD, L_ARM, L_FOREARM, R_ARM, R_FOREARM, L_THIGH, L_SHIN, R_THIGH, R_SHIN };
enum { JOINT_COUNT = R_SHIN + 1 };

// ---- The rig -----------------------------------------------------------------------------------

// Where each joint is in the figure at rest.
static const struct {
    int parent;
    double x, y;
} joints[JOINT_COUNT] = {
    [HIPS] = {-1, 0, 0.9},
    [CHEST] = {HIPS, 0, 1.08},
    [HEAD] = {CHEST, 0, 1.45},
    [L_ARM] = {CHEST, 0.24, 1.34},
    [L_FOREARM] = {L_ARM, 0.24, 1.07},
    [R_ARM] = {CHEST, -0.24, 1.34},
    [R_FOREARM] = {R_ARM, -0.24, 1.07},
    [L_THIGH] = {HIPS, 0.09, 0.84},
    [L_SHIN] = {L_THIGH, 0.09, 0.46},
    [R_THIGH] = {HIPS, -0.09, 0.84},
    [R_SHIN] = {R_THIGH, -0.09, 0.46},
};

static limn_result add_rig(limn_scene *scene, limn_rig *rig) {
    limn_node nodes[JOINT_COUNT];
    for (int i = 0; i < JOINT_COUNT; i++) {
        int parent = joints[i].parent;
        limn_vec3 offset = {joints[i].x, joints[i].y, 0};
        if (parent >= 0) offset.x -= joints[parent].x, offset.y -= joints[parent].y;
        nodes[i] =
            (limn_node){.parent = parent, .rest = limn_make_joint(offset, (limn_vec3){0}, 0)};
    }
    return limn_add_rig(scene, &(limn_rig_desc){.node_count = JOINT_COUNT, .nodes = nodes}, rig);
}

// ---- The mesh ----------------------------------------------------------------------------------

// An upright tube with round ends. It bends where the second joint is.
typedef struct Part {
    uint16_t joints[2];
    float heights[2], radii[2];
    limn_color color;
} Part;

static const Part parts[] = {
    {{CHEST, HEAD}, {1.6f, 1.66f}, {0.14f, 0.145f}, {0.85f, 0.85f, 0.85f}},
    {{HIPS, CHEST}, {0.93f, 1.27f}, {0.16f, 0.2f}, {0.9f, 0.25f, 0.04f}},
    {{L_ARM, L_FOREARM}, {1.34f, 0.82f}, {0.07f, 0.052f}, {0.85f, 0.85f, 0.85f}},
    {{R_ARM, R_FOREARM}, {1.34f, 0.82f}, {0.07f, 0.052f}, {0.85f, 0.85f, 0.85f}},
    {{L_THIGH, L_SHIN}, {0.84f, 0.065f}, {0.09f, 0.065f}, {0.05f, 0.12f, 0.3f}},
    {{R_THIGH, R_SHIN}, {0.84f, 0.065f}, {0.09f, 0.065f}, {0.05f, 0.12f, 0.3f}},
};

enum { SIDES = 16, END_RINGS = 5, RINGS = 24, MOST_VERTICES = COUNT(parts) * RINGS * SIDES };

typedef struct Vertex {
    float position[3], normal[3], color[4];
} Vertex;

typedef struct Body {
    Vertex vertices[MOST_VERTICES];
    uint16_t bone_indices[MOST_VERTICES][4];
    float bone_weights[MOST_VERTICES][4];
    uint32_t indices[6 * MOST_VERTICES];
    uint32_t vertex_count, index_count;
} Body;

static float saturate(float value) { return fminf(fmaxf(value, 0), 1); }
static float mix(const float ends[2], float share) { return ends[0] + (ends[1] - ends[0]) * share; }

// The rings go from the part's first end to its second, and each is joined to the one before.
static void add_ring(Body *body, const Part *part, int ring) {
    float way = part->heights[1] > part->heights[0] ? 1 : -1;
    float along = saturate((float)(ring - END_RINGS) / (RINGS - 1 - 2 * END_RINGS));
    float latitude =
        way * (float)PI / 2 *
        (saturate((float)ring / END_RINGS) - saturate((float)(RINGS - 1 - ring) / END_RINGS));
    float radius = mix(part->radii, along), height = mix(part->heights, along);
    float bend = saturate(0.5f + way * (height - (float)joints[part->joints[1]].y) / (2 * radius));

    uint32_t first = body->vertex_count;
    for (uint32_t side = 0; side < SIDES; side++) {
        float longitude = way * 2 * (float)PI * (float)side / SIDES;
        float x = cosf(latitude) * sinf(longitude), y = sinf(latitude),
              z = cosf(latitude) * cosf(longitude);
        uint32_t here = body->vertex_count++, next = first + (side + 1) % SIDES;
        body->vertices[here] = (Vertex){
            .position = {(float)joints[part->joints[0]].x + radius * x, height + radius * y,
                         radius * z},
            .normal = {x, y, z},
            .color = {part->color.r, part->color.g, part->color.b, 1},
        };
        for (int i = 0; i < 2; i++) {
            body->bone_indices[here][i] = part->joints[i];
            body->bone_weights[here][i] = i ? bend : 1 - bend;
        }
        uint32_t quad[] = {here - SIDES, next - SIDES, next, here - SIDES, next, here};
        for (size_t i = 0; ring > 0 && i < COUNT(quad); i++)
            body->indices[body->index_count++] = quad[i];
    }
}

static limn_result add_body(limn_scene *scene, limn_pose pose) {
    Body body = {0};
    for (size_t i = 0; i < COUNT(parts); i++)
        for (int ring = 0; ring < RINGS; ring++) add_ring(&body, &parts[i], ring);
    limn_bone bones[JOINT_COUNT];
    for (uint32_t i = 0; i < JOINT_COUNT; i++)
        bones[i] = (limn_bone){i, limn_translation((limn_vec3){-joints[i].x, -joints[i].y, 0})};

    limn_mesh_desc mesh = {
        .vertex_count = body.vertex_count,
        .positions = body.vertices->position,
        .normals = body.vertices->normal,
        .colors = body.vertices->color,
        .strides = {.positions = sizeof(Vertex),
                    .normals = sizeof(Vertex),
                    .colors = sizeof(Vertex)},
        .triangle_count = body.index_count / 3,
        .indices = body.indices,
        .bone_count = JOINT_COUNT,
        .bones = bones,
        .bone_indices = *body.bone_indices,
        .bone_weights = *body.bone_weights,
    };
    limn_instance_desc instance = {.layers = CHARACTER_LAYER, .attachment = {.pose = pose}};
    TRY(limn_add_mesh(scene, &mesh, &instance.mesh));
    return limn_add_instance(scene, &instance, NULL);
}

// A rigid part needs no skin: it hangs from a joint.
static limn_result add_visor(limn_scene *scene, limn_pose pose) {
    limn_material_desc glow = limn_diffuse_material((limn_color){0, 0, 0});
    glow.emission = (limn_color){0.05f, 0.7f, 1};
    limn_shape visor = {.type = LIMN_SHAPE_CAPSULE,
                        .points = {{-0.05, 0.2, 0.1}, {0.05, 0.2, 0.1}},
                        .radius = 0.055};
    limn_instance_desc instance = {
        .layers = CHARACTER_LAYER, .casting = LIMN_CAST_NOTHING, .attachment = {pose, HEAD}};
    limn_material material;
    TRY(limn_add_material(scene, &glow, &material));
    TRY(limn_add_shape(scene, &visor, material, &instance.mesh));
    return limn_add_instance(scene, &instance, NULL);
}

// ---- The clips ---------------------------------------------------------------------------------

// A joint that goes to and fro round an axis, once in each loop of its clip.
typedef struct Swing {
    limn_vec3 axis;
    double mean, reach, phase; // degrees
} Swing;

static const Swing idle[JOINT_COUNT] = {
    [CHEST] = {{1, 0, 0}, 0, 2, 0},        [HEAD] = {{0, 1, 0}, 0, 25, 0},
    [L_ARM] = {{0, 0, 1}, 9, 2, 0},        [R_ARM] = {{0, 0, -1}, 9, 2, 0},
    [L_FOREARM] = {{1, 0, 0}, -15, 4, 90}, [R_FOREARM] = {{1, 0, 0}, -15, 4, 90},
    [L_THIGH] = {{0, 0, 1}, 4, 0, 0},      [R_THIGH] = {{0, 0, -1}, 4, 0, 0},
};

static const Swing walk[JOINT_COUNT] = {
    [HIPS] = {{0, 1, 0}, 0, 6, 0},           [CHEST] = {{0, 1, 0}, 0, 12, 180},
    [L_ARM] = {{1, 0, 0}, 5, 35, 180},       [R_ARM] = {{1, 0, 0}, 5, 35, 0},
    [L_FOREARM] = {{1, 0, 0}, -40, 20, 160}, [R_FOREARM] = {{1, 0, 0}, -40, 20, -20},
    [L_THIGH] = {{1, 0, 0}, -10, 26, 0},     [R_THIGH] = {{1, 0, 0}, -10, 26, 180},
    [L_SHIN] = {{1, 0, 0}, 27, 25, -70},     [R_SHIN] = {{1, 0, 0}, 27, 25, 110},
};

static limn_result add_clip(limn_scene *scene, limn_rig rig, const Swing *swings, double seconds,
                            limn_clip *clip) {
    enum { KEYS = 17 };
    float times[KEYS], rotations[JOINT_COUNT][KEYS][4];
    limn_track tracks[JOINT_COUNT];
    for (uint32_t i = 0; i < JOINT_COUNT; i++) {
        tracks[i] = (limn_track){.node = i,
                                 .property = LIMN_PROPERTY_ROTATION,
                                 .key_count = KEYS,
                                 .times = times,
                                 .values = *rotations[i]};
        for (int key = 0; key < KEYS; key++) {
            double share = (double)key / (KEYS - 1);
            double wave = sin(2 * PI * (share + swings[i].phase / 360));
            limn_joint joint = limn_make_joint((limn_vec3){0}, swings[i].axis,
                                               swings[i].mean + swings[i].reach * wave);
            times[key] = (float)(share * seconds);
            for (int j = 0; j < 4; j++) rotations[i][key][j] = (float)joint.rotation[j];
        }
    }
    limn_clip_desc desc = {.rig = rig, .track_count = JOINT_COUNT, .tracks = tracks};
    return limn_add_clip(scene, &desc, clip);
}

limn_result add_character(limn_scene *scene, Character *character) {
    limn_rig rig;
    TRY(add_rig(scene, &rig));
    TRY(limn_add_pose(scene, &(limn_pose_desc){.rig = rig}, &character->pose));
    TRY(add_body(scene, character->pose));
    TRY(add_visor(scene, character->pose));
    TRY(add_clip(scene, rig, idle, 4, &character->idle));
    character->walking_speed = 2;
    return add_clip(scene, rig, walk, 0.8, &character->walk);
}
