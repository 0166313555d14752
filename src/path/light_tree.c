// Groups emitters by halving the box around their centres.
#include "path/lights.h"

// What a node's importance is estimated from.
typedef struct LightBounds {
    Vec3 center, axis;
    double radius, cone_angle, power;
    int32_t emitter;
} LightBounds;

static LightBounds bound_emitter(const World *world, const Emitter *emitter) {
    LightBounds bounds = {
        .axis = {0, 0, 1}, .cone_angle = LM_PI, .power = color_power(emitter->radiance)};
    if (emitter->kind == EMITTER_POINT) {
        const ShadeLight *light = &emitter->point;
        bounds.center = vec3_from_floats(light->vector);
        if (light->cone_scale == 0) return bounds;
        // Light is taken to leave at up to a right angle from the cone.
        bounds.axis = vec3_from_floats(light->axis);
        bounds.cone_angle =
            fmax(acos(LM_CLAMP(-light->cone_offset / (double)light->cone_scale, -1, 1)) -
                     LM_PI / 2 + 0.01,
                 0);
    } else if (emitter->kind == EMITTER_SPHERE) {
        const limn_transform *placement = &world->objects[emitter->object].placement;
        double squares = 0;
        for (size_t i = 0; i < 3; i++)
            squares += vec3_dot(transform_column(placement, i), transform_column(placement, i));
        bounds.center = transform_column(placement, 3);
        bounds.radius = sqrt(squares);
        bounds.power *= LM_PI * squares / 3;
    } else {
        Vec3 a = vec3_from_floats(emitter->triangle.to_second),
             b = vec3_from_floats(emitter->triangle.to_third);
        Vec3 normal = vec3_cross(a, b), middle = vec3_scale(vec3_add(a, b), 1.0 / 3);
        bounds.center = vec3_add(vec3_from_floats(emitter->triangle.first), middle);
        bounds.radius = fmax(vec3_length(middle), fmax(vec3_length(vec3_sub(a, middle)),
                                                       vec3_length(vec3_sub(b, middle))));
        bounds.axis = vec3_normalize(normal);
        bounds.cone_angle = 0;
        bounds.power *= vec3_length(normal) / 2;
    }
    return bounds;
}

// The centre is that of the power, so that a dim emitter far away does not mislead.
static LightBounds join_bounds(const LightBounds *members, size_t count) {
    LightBounds joined = {.emitter = members->emitter};
    for (const LightBounds *member = members; member < members + count; member++) {
        joined.power += member->power;
        joined.center = vec3_add_scaled(joined.center, member->center, member->power);
        joined.axis = vec3_add_scaled(joined.axis, member->axis, member->power);
    }
    joined.center = vec3_scale(joined.center, 1 / joined.power);
    joined.axis = vec3_length(joined.axis) > 0 ? vec3_normalize(joined.axis) : members->axis;
    for (const LightBounds *member = members; member < members + count; member++) {
        joined.radius = fmax(joined.radius,
                             vec3_length(vec3_sub(member->center, joined.center)) + member->radius);
        if (joined.cone_angle < LM_PI)
            joined.cone_angle =
                fmax(joined.cone_angle, acos(LM_CLAMP(vec3_dot(member->axis, joined.axis), -1, 1)) +
                                            member->cone_angle);
    }
    return joined;
}

static double coordinate_of(Vec3 v, int axis) { return axis == 0 ? v.x : axis == 1 ? v.y : v.z; }

// Returns the size of the first half, which is neither empty nor everything.
static size_t halve_members(LightBounds *members, size_t count) {
    int best_axis = 0;
    double best_size = -1, plane = 0;
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < count; i++) {
            low = LM_MIN(coordinate_of(members[i].center, axis), low);
            high = LM_MAX(coordinate_of(members[i].center, axis), high);
        }
        if (high - low > best_size)
            best_axis = axis, best_size = high - low, plane = (low + high) / 2;
    }
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        LightBounds member = members[i];
        if (!(coordinate_of(member.center, best_axis) < plane)) continue;
        members[i] = members[below];
        members[below++] = member;
    }
    return below && below < count ? below : count / 2;
}

typedef struct LightTreeBuild {
    LightBounds *members;
    LightNode *nodes;
    int32_t node_count;
} LightTreeBuild;

static void fill_light_node(LightTreeBuild *build, LightNode *node, size_t first, size_t count) {
    LightBounds bounds = join_bounds(build->members + first, count);
    double angle = fmin(bounds.cone_angle, LM_PI);
    *node = (LightNode){.radius = (float)bounds.radius,
                        .cone_cosine = (float)cos(angle),
                        .cone_sine = (float)sin(angle),
                        .power = (float)bounds.power,
                        .children = ~(int32_t)first};
    vec3_to_floats(bounds.center, node->center);
    vec3_to_floats(bounds.axis, node->axis);
    if (count == 1) return;
    size_t low_count = halve_members(build->members + first, count);
    node->middle = (int32_t)(first + low_count);
    node->children = build->node_count;
    build->node_count += 2;
    fill_light_node(build, &build->nodes[node->children], first, low_count);
    fill_light_node(build, &build->nodes[node->children + 1], first + low_count, count - low_count);
}

bool lm_build_light_tree(limn_context *context, const World *world, Lights *lights,
                         int32_t *places) {
    size_t count = lights->emitter_count;
    LightBounds *members = lm_allocate(context, count, sizeof *members);
    Emitter *unordered = lm_duplicate(context, lights->emitters, count, sizeof *unordered);
    lights->nodes = lm_allocate(context, 2 * count, sizeof *lights->nodes);
    bool has_memory = members && unordered && lights->nodes;
    if (has_memory) {
        for (size_t i = 0; i < count; i++) {
            members[i] = bound_emitter(world, &unordered[i]);
            members[i].emitter = (int32_t)i;
        }
        fill_light_node(&(LightTreeBuild){members, lights->nodes, 1}, lights->nodes, 0, count);
        for (size_t i = 0; i < count; i++) {
            lights->emitters[i] = unordered[members[i].emitter];
            places[members[i].emitter] = (int32_t)i;
        }
    }
    lm_free(context, members);
    lm_free(context, unordered);
    return has_memory;
}
