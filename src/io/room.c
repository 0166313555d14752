// The built-in room: a scene made in code, so that a first picture needs no file. Lengths are in
// metres, and nothing is baked into its colours, so any renderer can light it.
#include "base/base.h"

#include "base/context.h"
#include "base/vector.h"
#include "io/gloss.h"
#include "limn/io.h"

// ---- Shapes ------------------------------------------------------------------------------------

typedef struct RoomVertex {
    float position[3], normal[3], uv[2];
} RoomVertex;

// Gives the point of a patch at (u, v) in 0..1. Seen from outside, u runs right and v runs up.
typedef void RoomSurface(int patch, double u, double v, Vec3 *position, Vec3 *normal);

// A square of side 1 that faces +Z.
static void room_square(int patch, double u, double v, Vec3 *position, Vec3 *normal) {
    (void)patch;
    *position = (Vec3){u - 0.5, v - 0.5, 0};
    *normal = (Vec3){0, 0, 1};
}

// A cube of side 1, in six patches.
static void room_cube(int patch, double u, double v, Vec3 *position, Vec3 *normal) {
    static const Vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    double side = patch < 3 ? 1 : -1;
    *normal = vec3_scale(axes[patch % 3], side);
    *position = vec3_scale(*normal, 0.5);
    *position = vec3_add_scaled(*position, axes[(patch + 1) % 3], (u - 0.5) * side);
    *position = vec3_add_scaled(*position, axes[(patch + 2) % 3], v - 0.5);
}

// The cube blown up to a diameter of 1. It has no normals, so that its triangles are flat.
static void room_gem(int patch, double u, double v, Vec3 *position, Vec3 *normal) {
    room_cube(patch, u, v, position, normal);
    *position = vec3_scale(vec3_normalize(*position), 0.5);
    *normal = (Vec3){0, 0, 0};
}

static Vec3 room_trefoil(double angle) {
    double radius = 0.29 + 0.125 * cos(3 * angle);
    return (Vec3){radius * sin(2 * angle), radius * cos(2 * angle), 0.14 * sin(3 * angle)};
}

// A tube around the trefoil, about 1 across.
static void room_knot(int patch, double u, double v, Vec3 *position, Vec3 *normal) {
    (void)patch;
    // Wrapping 1 to 0 closes the seams exactly.
    double along = 2 * LM_PI * fmod(u, 1), around = 2 * LM_PI * fmod(v, 1);
    Vec3 tangent = vec3_normalize(vec3_sub(room_trefoil(along + 1e-4), room_trefoil(along - 1e-4)));
    Vec3 side = vec3_normalize(vec3_cross((Vec3){0, 0, 1}, tangent));
    *normal =
        vec3_add_scaled(vec3_scale(side, cos(around)), vec3_cross(side, tangent), sin(around));
    *position = vec3_add_scaled(room_trefoil(along), *normal, 0.075);
}

enum { ROOM_SQUARE, ROOM_CUBE, ROOM_BALL, ROOM_GEM, ROOM_KNOT, ROOM_SHAPE_COUNT };

typedef struct RoomShape {
    const char *name;
    RoomSurface *surface; // null for the exact sphere, whose radius is 1
    uint32_t patches, columns, rows;
} RoomShape;

static const RoomShape room_shapes[ROOM_SHAPE_COUNT] = {
    [ROOM_SQUARE] = {"square", room_square, 1, 1, 1},
    [ROOM_CUBE] = {"cube", room_cube, 6, 1, 1},
    [ROOM_BALL] = {.name = "ball"},
    [ROOM_GEM] = {"gem", room_gem, 6, 2, 2},
    [ROOM_KNOT] = {"knot", room_knot, 1, 256, 24},
};

static void room_tessellate(const RoomShape *shape, RoomVertex *vertices, uint32_t *indices) {
    uint32_t index = 0;
    for (uint32_t patch = 0; patch < shape->patches; patch++) {
        for (uint32_t row = 0; row <= shape->rows; row++) {
            for (uint32_t column = 0; column <= shape->columns; column++, index++) {
                double u = (double)column / shape->columns, v = (double)row / shape->rows;
                Vec3 position, normal;
                shape->surface((int)patch, u, v, &position, &normal);
                vertices[index] = (RoomVertex){.uv = {(float)u, (float)(1 - v)}};
                vec3_to_floats(position, vertices[index].position);
                vec3_to_floats(normal, vertices[index].normal);
                if (row == shape->rows || column == shape->columns) continue;

                // Alternating the diagonal keeps the gem symmetric and convex.
                uint32_t above = index + shape->columns + 1, first = (row + column) % 2;
                const uint32_t corners[] = {index, index + 1, above + 1, above};
                static const uint32_t fan[] = {0, 1, 2, 0, 2, 3};
                for (size_t i = 0; i < LM_COUNT(fan); i++)
                    *indices++ = corners[(first + fan[i]) % 4];
            }
        }
    }
}

static limn_result room_add_mesh(limn_scene *scene, const RoomShape *shape, limn_mesh *mesh) {
    if (!shape->surface)
        return limn_add_mesh(scene, &(limn_mesh_desc){.name = shape->name, .sphere = true}, mesh);

    limn_context *context = limn_scene_context(scene);
    size_t vertex_count = (size_t)shape->patches * (shape->columns + 1) * (shape->rows + 1);
    size_t triangle_count = (size_t)shape->patches * shape->columns * shape->rows * 2;
    size_t bytes = vertex_count * sizeof(RoomVertex) + 3 * triangle_count * sizeof(uint32_t);
    RoomVertex *vertices = lm_allocate(context, bytes, 1);
    if (!vertices) return fail_out_of_memory(context);
    uint32_t *indices = (uint32_t *)(vertices + vertex_count);
    room_tessellate(shape, vertices, indices);

    limn_mesh_desc desc = {
        .name = shape->name,
        .vertex_count = vertex_count,
        .positions = vertices->position,
        .normals = vertices->normal,
        .uvs = vertices->uv,
        .strides = {.positions = sizeof *vertices,
                    .normals = sizeof *vertices,
                    .uvs = sizeof *vertices},
        .triangle_count = triangle_count,
        .indices = indices,
    };
    limn_result result = limn_add_mesh(scene, &desc, mesh);
    lm_free(context, vertices);
    return result;
}

// ---- Textures ----------------------------------------------------------------------------------

// Gives the sRGB colour, in 0..255, at (u, v) in 0..1.
typedef Vec3 RoomPainter(double u, double v);

static Vec3 room_mix(Vec3 from, Vec3 to, double share) {
    return vec3_add_scaled(from, vec3_sub(to, from), LM_CLAMP(share, 0, 1));
}

// A number in 0..1 that looks random. The step is the golden ratio's, which repeats least.
static double room_scatter(int seed) { return (uint32_t)(seed * seed + 1) * 0x9E3779B9u * 0x1p-32; }

// Staggered oak planks that repeat without a seam.
static Vec3 room_paint_planks(double u, double v) {
    enum { PLANKS = 8 };
    int plank = (int)(u * PLANKS);
    double across = u * PLANKS - plank, along = v + plank * 3.0 / PLANKS;
    along -= floor(along);

    double tone = room_scatter(plank + 3), offset = across - room_scatter(plank + 11);
    double rings = 9 * offset * offset + 4 * offset + (0.5 + tone) * sin(5 * along + 20 * tone);
    double grain = sin(2 * LM_PI * rings) + sin(61 * across + 2 * sin(9 * along + 7 * tone));
    Vec3 wood =
        room_mix((Vec3){150, 104, 66}, (Vec3){214, 172, 122}, 0.2 + 0.6 * tone + 0.07 * grain);

    double to_joint = fmin(fmin(across, 1 - across), PLANKS * fmin(along, 1 - along));
    return room_mix((Vec3){84, 56, 36}, wood, to_joint * 36);
}

// A low sun behind four ranges of hills.
static Vec3 room_paint_landscape(double u, double v) {
    enum { RANGES = 4, EDGE_SHARPNESS = 400 };
    Vec3 color = room_mix((Vec3){252, 226, 178}, (Vec3){240, 138, 96}, v * 1.7);
    double to_sun = hypot((u - 0.66) * 1.6, v - 0.40);
    color = room_mix(color, (Vec3){255, 250, 232}, (0.17 - to_sun) * EDGE_SHARPNESS);
    for (int range = 0; range < RANGES; range++) {
        double ridge = 0.50 + 0.115 * range + 0.06 * sin(u * (7 - range) + 2.4 * range + 3) +
                       0.018 * sin(u * 19 + 5 * range);
        Vec3 hill = room_mix((Vec3){186, 104, 108}, (Vec3){26, 46, 78}, range / (RANGES - 1.0));
        color = room_mix(color, hill, (v - ridge) * EDGE_SHARPNESS);
    }
    return color;
}

static limn_result room_add_texture(limn_scene *scene, const char *name, RoomPainter *paint,
                                    limn_texture *texture) {
    enum { SIDE = 384 };
    limn_context *context = limn_scene_context(scene);
    uint8_t *pixels = lm_allocate(context, (size_t)SIDE * SIDE, 4), *pixel = pixels;
    if (!pixels) return fail_out_of_memory(context);
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++, pixel += 4) {
            Vec3 color = paint((x + 0.5) / SIDE, (y + 0.5) / SIDE);
            memcpy(pixel, (uint8_t[]){(uint8_t)color.x, (uint8_t)color.y, (uint8_t)color.z, 255},
                   4);
        }
    }
    limn_texture_desc desc = {.name = name,
                              .image = {.pixels = pixels, .width = SIDE, .height = SIDE}};
    limn_result result = limn_add_texture(scene, &desc, texture);
    lm_free(context, pixels);
    return result;
}

// ---- Furnishing --------------------------------------------------------------------------------

enum {
    ROOM_PLASTER,
    ROOM_RED,
    ROOM_GREEN,
    ROOM_OAK,
    ROOM_LACQUER,
    ROOM_EBONY,
    ROOM_CANVAS,
    ROOM_LAMP,
    ROOM_SLATE,
    ROOM_GOLD,
    ROOM_BLUE,
    ROOM_MIRROR,
    ROOM_GLASS,
    ROOM_RUBY,
    ROOM_FINISH_COUNT
};

typedef struct RoomFinish {
    const char *name;
    enum { ROOM_MATTE, ROOM_VARNISHED, ROOM_METAL, ROOM_CLEAR } kind;
    limn_color color;
    float roughness;
    limn_color emission;
    RoomPainter *paint;
    float repeats[2];
} RoomFinish;

typedef struct RoomObject {
    const char *name;
    int shape, finish;
    Vec3 middle, size;
    double turn, tilt; // in degrees: about Y, after the tilt about X
} RoomObject;

// clang-format off
static const RoomFinish room_finishes[ROOM_FINISH_COUNT] = {
    [ROOM_PLASTER] = {"plaster", ROOM_MATTE,     .color = {0.76f, 0.74f, 0.70f}},
    [ROOM_RED]     = {"red",     ROOM_MATTE,     .color = {0.62f, 0.10f, 0.07f}},
    [ROOM_GREEN]   = {"green",   ROOM_MATTE,     .color = {0.10f, 0.38f, 0.22f}},
    [ROOM_LACQUER] = {"lacquer", ROOM_MATTE,     .color = {0.85f, 0.85f, 0.84f}},
    [ROOM_EBONY]   = {"ebony",   ROOM_MATTE,     .color = {0.03f, 0.025f, 0.02f}},
    [ROOM_LAMP]    = {"lamp",    ROOM_MATTE,     .emission = {7.7f, 8.1f, 9.0f}},
    [ROOM_CANVAS]  = {"canvas",  ROOM_MATTE,     {0.9f, 0.9f, 0.9f},
                      .paint = room_paint_landscape, .repeats = {1, 1}},
    [ROOM_OAK]     = {"oak",     ROOM_VARNISHED, {1, 1, 1},             .roughness = 0.35f,
                      .paint = room_paint_planks, .repeats = {2, 2.5f}},
    [ROOM_SLATE]   = {"slate",   ROOM_VARNISHED, {0.07f, 0.08f, 0.10f}, .roughness = 0.8f},
    [ROOM_BLUE]    = {"blue",    ROOM_VARNISHED, {0.03f, 0.17f, 0.58f}, .roughness = 0.1f},
    [ROOM_GOLD]    = {"gold",    ROOM_METAL,     {1.00f, 0.68f, 0.22f}, .roughness = 0.3f},
    [ROOM_MIRROR]  = {"mirror",  ROOM_METAL,     {0.82f, 0.86f, 0.92f}, .roughness = 0},
    [ROOM_GLASS]   = {"glass",   ROOM_CLEAR,     .color = {0.90f, 1.00f, 0.98f}},
    [ROOM_RUBY]    = {"ruby",    ROOM_VARNISHED, {0.70f, 0.04f, 0.08f}, .roughness = 0.15f},
};

// The walls are single-sided, so from outside the room is seen like a doll's house.
static const RoomObject room_objects[] = {
    {"floor",          ROOM_SQUARE, ROOM_OAK,     {0, 0, 1},             {3.6, 6, 1},         0, -90},
    {"ceiling",        ROOM_SQUARE, ROOM_PLASTER, {0, 3, 1},             {3.6, 6, 1},         0, 90},
    {"back wall",      ROOM_SQUARE, ROOM_PLASTER, {0, 1.5, -2},          {3.6, 3, 1},         0, 0},
    {"left wall",      ROOM_SQUARE, ROOM_RED,     {-1.8, 1.5, 1},        {6, 3, 1},           90, 0},
    {"right wall",     ROOM_SQUARE, ROOM_GREEN,   {1.8, 1.5, 1},         {6, 3, 1},           -90, 0},
    {"left of door",   ROOM_SQUARE, ROOM_PLASTER, {-1.15, 1.5, 4},       {1.3, 3, 1},         180, 0},
    {"right of door",  ROOM_SQUARE, ROOM_PLASTER, {1.15, 1.5, 4},        {1.3, 3, 1},         180, 0},
    {"above door",     ROOM_SQUARE, ROOM_PLASTER, {0, 2.55, 4},          {1, 0.9, 1},         180, 0},
    {"back skirting",  ROOM_CUBE,   ROOM_LACQUER, {0, 0.06, -1.99},      {3.56, 0.12, 0.02},  0, 0},
    {"left skirting",  ROOM_CUBE,   ROOM_LACQUER, {-1.79, 0.06, 1},      {0.02, 0.12, 6},     0, 0},
    {"right skirting", ROOM_CUBE,   ROOM_LACQUER, {1.79, 0.06, 1},       {0.02, 0.12, 6},     0, 0},
    {"lamp",           ROOM_SQUARE, ROOM_LAMP,    {0, 2.98, -0.3},       {1.4, 1.4, 1},       0, 90},
    {"lamp rim",       ROOM_SQUARE, ROOM_EBONY,   {0, 2.985, -0.3},      {1.48, 1.48, 1},     0, 90},
    {"front lamp",     ROOM_SQUARE, ROOM_LAMP,    {0, 2.98, 2.2},        {1.4, 1.4, 1},       0, 90},
    {"front lamp rim", ROOM_SQUARE, ROOM_EBONY,   {0, 2.985, 2.2},       {1.48, 1.48, 1},     0, 90},
    {"frame",          ROOM_CUBE,   ROOM_EBONY,   {0.5, 1.9, -1.98},     {1.68, 1.14, 0.04},  0, 0},
    {"mount",          ROOM_SQUARE, ROOM_LACQUER, {0.5, 1.9, -1.958},    {1.62, 1.08, 1},     0, 0},
    {"painting",       ROOM_SQUARE, ROOM_CANVAS,  {0.5, 1.9, -1.956},    {1.44, 0.9, 1},      0, 0},
    {"plinth",         ROOM_CUBE,   ROOM_LACQUER, {-0.85, 0.47, -0.6},   {0.66, 0.86, 0.66},  30, 0},
    {"plinth foot",    ROOM_CUBE,   ROOM_EBONY,   {-0.85, 0.02, -0.6},   {0.62, 0.04, 0.62},  30, 0},
    {"knot",           ROOM_KNOT,   ROOM_GOLD,    {-0.85, 1.246, -0.6},  {0.85, 0.85, 0.85},  20, 0},
    {"stand",          ROOM_CUBE,   ROOM_SLATE,   {0.65, 0.04, -0.3},    {1.4, 0.08, 1.4},    -14, 0},
    {"mirror ball",    ROOM_BALL,   ROOM_MIRROR,  {0.8, 0.56, -0.5},     {0.48, 0.48, 0.48},  0, 0},
    {"blue ball",      ROOM_BALL,   ROOM_BLUE,    {1.08, 0.23, 0.2},     {0.15, 0.15, 0.15},  0, 0},
    {"glass ball",     ROOM_BALL,   ROOM_GLASS,   {-0.16, 0.331, 0.62},  {0.33, 0.33, 0.33},  0, 0},
    {"gem",            ROOM_GEM,    ROOM_RUBY,    {-1.0, 0.157, 0.55},   {0.34, 0.34, 0.34},  20, 22.5},
};

// They stand in for the panels and their bounced light in the rasterizer.
static const limn_light_desc room_lights[] = {
    {"key",  .intensity = {8.0f, 7.3f, 6.2f},    .position = {0.3, 2.4, 1.0}},
    {"fill", .intensity = {4.0f, 4.2f, 4.6f},    .position = {-0.9, 2.0, 3.0}},
    {"night", LIMN_LIGHT_DIRECTIONAL, .direction = {0, 1, 0}}, // which puts out the studio's key light
};
// clang-format on

static const limn_camera_desc room_camera = {"room", .eye = {0, 1.4, 4.5}, .target = {0, 1.4, 0},
                                             .fov = 46};

// Everything added so far, to be taken out again if a step fails.
typedef struct RoomHandles {
    limn_mesh meshes[ROOM_SHAPE_COUNT];
    limn_texture textures[ROOM_FINISH_COUNT];
    limn_material materials[ROOM_FINISH_COUNT];
    limn_light lights[LM_COUNT(room_lights)];
} RoomHandles;

static limn_material_desc room_material(const RoomFinish *finish) {
    limn_material_desc desc =
        finish->kind == ROOM_CLEAR ? limn_glass_material(1.5f) : limn_default_material();
    desc.name = finish->name;
    desc.base_color = finish->color;
    desc.roughness = finish->roughness;
    desc.specular = finish->kind != ROOM_MATTE;
    desc.metallic = finish->kind == ROOM_METAL;
    desc.emission = finish->emission;
    desc.two_sided = false;
    lm_derive_highlight(&desc);
    return desc;
}

static limn_result room_add_finish(limn_scene *scene, size_t index, RoomHandles *room) {
    const RoomFinish *finish = &room_finishes[index];
    limn_material_desc desc = room_material(finish);
    if (finish->paint) {
        LM_TRY(room_add_texture(scene, finish->name, finish->paint, &room->textures[index]));
        limn_wrap wrap = finish->repeats[0] > 1 ? LIMN_WRAP_REPEAT : LIMN_WRAP_CLAMP;
        desc.base_color_map = (limn_map){
            .texture = room->textures[index],
            .wrap_u = wrap,
            .wrap_v = wrap,
            .transform = {finish->repeats[0], 0, 0, 0, finish->repeats[1], 0},
        };
    }
    return limn_add_material(scene, &desc, &room->materials[index]);
}

static limn_result room_add_object(limn_scene *scene, const RoomObject *object,
                                   const RoomHandles *room) {
    limn_transform transform = limn_scaling(object->size);
    transform = limn_compose(limn_rotation((Vec3){1, 0, 0}, object->tilt), transform);
    transform = limn_compose(limn_rotation((Vec3){0, 1, 0}, object->turn), transform);
    limn_instance_desc desc = {
        .name = object->name,
        .mesh = room->meshes[object->shape],
        .material = room->materials[object->finish],
        .transform = limn_compose(limn_translation(object->middle), transform),
    };
    return limn_add_instance(scene, &desc, NULL);
}

static limn_result room_furnish(limn_scene *scene, limn_mode mode, RoomHandles *room) {
    for (size_t i = 0; i < ROOM_SHAPE_COUNT; i++)
        LM_TRY(room_add_mesh(scene, &room_shapes[i], &room->meshes[i]));
    for (size_t i = 0; i < ROOM_FINISH_COUNT; i++) LM_TRY(room_add_finish(scene, i, room));
    for (size_t i = 0; i < LM_COUNT(room_objects); i++)
        LM_TRY(room_add_object(scene, &room_objects[i], room));
    for (size_t i = 0; mode == LIMN_MODE_RASTER && i < LM_COUNT(room_lights); i++)
        LM_TRY(limn_add_light(scene, &room_lights[i], &room->lights[i]));
    return limn_add_camera(scene, &room_camera, NULL);
}

// The instances go with their meshes.
static void room_clear(limn_scene *scene, const RoomHandles *room) {
    for (size_t i = 0; i < ROOM_SHAPE_COUNT; i++)
        if (room->meshes[i].generation) limn_remove_mesh(scene, room->meshes[i]);
    for (size_t i = 0; i < ROOM_FINISH_COUNT; i++) {
        if (room->materials[i].generation) limn_remove_material(scene, room->materials[i]);
        if (room->textures[i].generation) limn_remove_texture(scene, room->textures[i]);
    }
    for (size_t i = 0; i < LM_COUNT(room_lights); i++)
        if (room->lights[i].generation) limn_remove_light(scene, room->lights[i]);
}

limn_result limn_load_room(limn_scene *scene, limn_mode mode) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    if ((unsigned)mode > LIMN_MODE_PATH)
        return lm_fail(limn_scene_context(scene), LIMN_ERROR_ARGUMENT, "room: unknown mode");
    RoomHandles room = {0};
    limn_result result = room_furnish(scene, mode, &room);
    if (result != LIMN_OK) room_clear(scene, &room);
    return result;
}
