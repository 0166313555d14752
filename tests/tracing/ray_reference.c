// Queries against brute force in double precision, while the scene changes.
#include "tracing.h"

enum { PROP_COUNT = 12, RAY_COUNT = 384, PACKET_RAYS = 16 };

// An instance as the test knows it.
typedef struct Prop {
    limn_instance instance; // null once it is removed
    limn_instance_desc desc;
    const Shape *shape; // null for a sphere
    Shape placed;
} Prop;

typedef struct Stage {
    limn_scene *scene;
    Random random;
    Shape shapes[3];
    limn_mesh meshes[4]; // the last is a sphere
    Prop props[PROP_COUNT];
} Stage;

// ---- Brute force -------------------------------------------------------------------------------

typedef struct Answer {
    const Prop *prop; // null for a miss
    Hit hit;
    double runner_up; // the distance of the next hit, or of one that rounding could make or lose
} Answer;

static const double margin = 1e-4;

static limn_vec3 column_of(const limn_transform *transform, size_t column) {
    const double *m = transform->m + 4 * column;
    return (limn_vec3){m[0], m[1], m[2]};
}

static limn_vec3 inverse_row(const limn_transform *transform, size_t row) {
    limn_vec3 normal =
        cross(column_of(transform, (row + 1) % 3), column_of(transform, (row + 2) % 3));
    return times(normal, 1 / dot(normal, column_of(transform, row)));
}

static limn_vec3 into_prop(const Prop *prop, limn_vec3 v) {
    const limn_transform *transform = &prop->desc.transform;
    return (limn_vec3){dot(inverse_row(transform, 0), v), dot(inverse_row(transform, 1), v),
                       dot(inverse_row(transform, 2), v)};
}

static limn_vec3 normal_out_of_prop(const Prop *prop, limn_vec3 normal) {
    const limn_transform *transform = &prop->desc.transform;
    return unit(plus(plus(times(inverse_row(transform, 0), normal.x),
                          times(inverse_row(transform, 1), normal.y)),
                     times(inverse_row(transform, 2), normal.z)));
}

// `inside` is how far within the prop's edge the hit lies.
static void consider(Answer *answer, const Prop *prop, Hit hit, double inside, Ray ray) {
    inside = fmin(inside, fmin(hit.depth - ray.near_plane, ray.far_plane - hit.depth));
    if (!(inside > -margin)) return;
    if (inside < margin || hit.depth > answer->hit.depth)
        answer->runner_up = fmin(answer->runner_up, hit.depth);
    else
        *answer = (Answer){prop, hit, fmin(answer->runner_up, answer->hit.depth)};
}

static void consider_sphere(Answer *answer, const Prop *prop, Ray ray) {
    limn_vec3 from = into_prop(prop, minus(ray.origin, column_of(&prop->desc.transform, 3))),
              along = into_prop(prop, ray.direction);
    double middle = -dot(from, along) / dot(along, along),
           squared = middle * middle - (dot(from, from) - 1) / dot(along, along);
    for (int sign = -1; sign <= 1; sign += 2)
        consider(answer, prop, (Hit){.depth = middle + sign * sqrt(fmax(squared, 0))}, squared,
                 ray);
}

static Answer brute_force(const Stage *stage, const limn_ray *given, uint32_t layers) {
    Ray ray = {vector_from(given->origin), vector_from(given->direction), given->min_distance,
               given->max_distance > 0 ? given->max_distance : INFINITY};
    Answer answer = {.hit.depth = INFINITY, .runner_up = INFINITY};
    for (const Prop *prop = stage->props; prop < stage->props + PROP_COUNT; prop++) {
        if (!prop->instance.generation || prop->desc.hidden || !(prop->desc.layers & layers))
            continue;
        if (!prop->shape) consider_sphere(&answer, prop, ray);
        for (int i = 0; i < prop->placed.triangle_count; i++) {
            Hit hit = hit_plane(&prop->placed, i, ray);
            if (isfinite(hit.depth)) consider(&answer, prop, hit, least_weight(hit), ray);
        }
    }
    return answer;
}

// ---- Comparing ---------------------------------------------------------------------------------

static void check_normals(const limn_surface *surface, limn_vec3 direction, limn_vec3 face,
                          limn_vec3 smooth) {
    assert_int_equal(surface->front, dot(face, direction) < 0);
    face = times(face, surface->front ? 1 : -1);
    assert_close_vectors(vector_from(surface->face_normal), face, 1e-3);
    if (fabs(dot(smooth, face)) < 0.01) return;
    smooth = times(smooth, dot(smooth, face) > 0 ? 1 : -1);
    assert_close_vectors(vector_from(surface->normal), smooth, 2e-3);
}

static void check_surface(const limn_ray *ray, const Answer *answer, const limn_surface *surface) {
    const Prop *prop = answer->prop;
    limn_vec3 direction = vector_from(ray->direction);
    limn_vec3 position = plus(vector_from(ray->origin), times(direction, answer->hit.depth));
    assert_close_vectors(surface->position, position, 1e-3);
    if (!prop->shape) {
        limn_vec3 normal = normal_out_of_prop(
            prop, into_prop(prop, minus(position, column_of(&prop->desc.transform, 3))));
        check_normals(surface, direction, normal, normal);
        return;
    }
    const Shape *shape = prop->shape;
    Hit hit = answer->hit;
    assert_int_equal(surface->face, hit.triangle);
    float normal[3];
    for (int k = 0; k < 3; k++) {
        assert_near(surface->barycentrics[k], hit.weights[k], 2e-3);
        if (k < 2) assert_near(surface->uv[k], interpolate(shape, hit, shape->uvs, 2, k), 2e-3);
        normal[k] = (float)interpolate(shape, hit, shape->normals, 3, k);
    }
    limn_vec3 first = corner_of(shape, hit.triangle, 0);
    limn_vec3 face =
        normal_out_of_prop(prop, cross(minus(corner_of(shape, hit.triangle, 1), first),
                                       minus(corner_of(shape, hit.triangle, 2), first)));
    limn_vec3 smooth = vector_from(normal);
    if (isfinite(face.x)) // what is scaled flat has no inverse
        check_normals(surface, direction, face,
                      dot(smooth, smooth) > 0 ? normal_out_of_prop(prop, smooth) : face);
}

// Every other run of them is a packet. Directions have any length, and some follow an axis.
static void make_rays(Random *random, limn_ray *rays) {
    for (int i = 0; i < RAY_COUNT; i++) {
        limn_vec3 from = random_vector(random, 4);
        limn_vec3 direction = times(minus(random_vector(random, 2), from), 0.3);
        if (i % 7 == 0) direction.x = 0;
        if (i % 21 == 0) direction.z = -0.0;
        if (i / PACKET_RAYS % 2 && i % PACKET_RAYS) {
            const limn_ray *first = &rays[i - i % PACKET_RAYS];
            from = vector_from(first->origin);
            direction = plus(vector_from(first->direction), random_vector(random, 0.01));
        }
        rays[i] = ray_from(from, direction);
        if (i % 3 == 0) rays[i].min_distance = (float)random_between(random, 0, 3);
        if (i % 4 == 0) rays[i].max_distance = (float)random_between(random, 2, 5);
    }
}

static void check_queries(Stage *stage, uint32_t layers) {
    limn_ray rays[RAY_COUNT];
    Answer answers[RAY_COUNT];
    make_rays(&stage->random, rays);
    for (int i = 0; i < RAY_COUNT; i++) answers[i] = brute_force(stage, &rays[i], layers);
    limn_query_desc desc = {.layers = layers};
    FOR_EACH_BACKEND(stage->scene) {
        limn_hit hits[RAY_COUNT];
        limn_surface surfaces[RAY_COUNT];
        bool blocked[RAY_COUNT];
        assert_ok(limn_cast_rays(stage->scene, &desc, rays, RAY_COUNT, hits, surfaces));
        assert_ok(limn_test_rays(stage->scene, &desc, rays, RAY_COUNT, blocked));
        int checked_hits = 0;
        for (int i = 0; i < RAY_COUNT; i++) {
            const Answer *answer = &answers[i];
            if (answer->runner_up < answer->hit.depth * (1 + margin)) continue;
            if (i % 10 == 0) {
                assert_ok(limn_cast_ray(stage->scene, &desc, rays[i], &hits[i], &surfaces[i]));
                assert_ok(limn_test_ray(stage->scene, &desc, rays[i], &blocked[i]));
            }
            assert_int_equal(blocked[i], answer->prop != NULL);
            if (!answer->prop) {
                assert_true(hits[i].distance == INFINITY && !hits[i].instance.generation);
                assert_true(vector_length(surfaces[i].position) == 0 && !surfaces[i].front);
                continue;
            }
            assert_memory_equal(&hits[i].instance, &answer->prop->instance, sizeof(limn_instance));
            assert_int_equal(hits[i].triangle, answer->hit.triangle);
            assert_near(hits[i].distance, answer->hit.depth, 1e-3);
            check_surface(&rays[i], answer, &surfaces[i]);
            checked_hits++;
        }
        assert_true(checked_hits > RAY_COUNT / 20);
    }
}

// ---- Staging -----------------------------------------------------------------------------------

static void place_triangles(Prop *prop) {
    if (!prop->shape) return;
    free_shape(&prop->placed);
    prop->placed = make_triangles(prop->shape->triangle_count);
    for (int i = 0; i < prop->placed.vertex_count; i++)
        set_position(&prop->placed, i,
                     transformed(&prop->desc.transform, corner_of(prop->shape, i / 3, i % 3)));
}

static void move_prop(Stage *stage, int number, limn_transform transform) {
    Prop *prop = &stage->props[number];
    assert_ok(limn_move_instance(stage->scene, prop->instance, transform));
    prop->desc.transform = transform;
    place_triangles(prop);
}

static void hide_prop(Stage *stage, int number, bool hidden) {
    assert_ok(limn_hide_instance(stage->scene, stage->props[number].instance, hidden));
    stage->props[number].desc.hidden = hidden;
}

static void remove_prop(Stage *stage, int number) {
    assert_ok(limn_remove_instance(stage->scene, stage->props[number].instance));
    free_shape(&stage->props[number].placed);
    stage->props[number] = (Prop){0};
}

static void add_prop(Stage *stage, int number, int mesh) {
    Prop *prop = &stage->props[number];
    prop->desc = (limn_instance_desc){.mesh = stage->meshes[mesh],
                                      .transform = random_transform(&stage->random, 1.8, 2),
                                      .layers = 1u << number % 3 * 15};
    prop->shape = mesh < COUNT(stage->shapes) ? &stage->shapes[mesh] : NULL;
    prop->instance = add_instance(stage->scene, prop->desc);
    place_triangles(prop);
}

// Moves the vertices of the mesh that every fourth prop shows, from the second on.
static void shake_mesh(Stage *stage, double reach) {
    Shape *shape = &stage->shapes[1];
    for (int i = 0; i < shape->vertex_count; i++)
        set_position(shape, i,
                     plus(vector_from(shape->positions[i]), random_vector(&stage->random, reach)));
    limn_mesh_desc desc = describe_shape(shape);
    assert_ok(limn_set_mesh(stage->scene, stage->meshes[1], &desc));
    for (int i = 0; i < PROP_COUNT; i++) place_triangles(&stage->props[i]);
}

static int set_stage(void **state) {
    Stage *stage = *state = allocate_zeroed(1, sizeof *stage);
    stage->scene = new_scene(2, NULL);
    stage->shapes[0] = make_ball(&stage->random, 7, 0.2);
    stage->shapes[1] = make_grid(6, 5);
    stage->shapes[2] = make_triangles(21);
    for (int i = 0; i < stage->shapes[2].vertex_count; i++)
        set_position(&stage->shapes[2], i, random_vector(&stage->random, 1));
    for (int i = 0; i < COUNT(stage->shapes); i++)
        stage->meshes[i] = add_mesh(stage->scene, describe_shape(&stage->shapes[i]));
    stage->meshes[3] = add_mesh(stage->scene, (limn_mesh_desc){.sphere = true});
    for (int i = 0; i < PROP_COUNT; i++) add_prop(stage, i, i % 4);
    return 0;
}

static int clear_stage(void **state) {
    Stage *stage = *state;
    for (int i = 0; i < PROP_COUNT; i++) free_shape(&stage->props[i].placed);
    for (int i = 0; i < COUNT(stage->shapes); i++) free_shape(&stage->shapes[i]);
    free_scene(stage->scene);
    free(stage);
    return 0;
}

static limn_tree_stats update_trees(const Stage *stage) {
    limn_tree_stats stats;
    assert_ok(limn_update_trees(stage->scene, &stats));
    return stats;
}

// ---- Tests -------------------------------------------------------------------------------------

TEST(a_still_scene_matches_on_each_layer) {
    check_queries(*state, UINT32_MAX);
    check_queries(*state, 1);
    check_queries(*state, 1u << 15 | 1u << 30);
}

TEST(instances_with_their_own_trees_match) {
    Stage *stage = *state;
    for (int i = 0; i < PROP_COUNT; i++) {
        give_own_tree(stage->scene, stage->props[i].instance);
        if (i % 6 == 5) check_queries(stage, UINT32_MAX);
    }
    check_queries(stage, 1u << 15);
}

TEST(instances_that_are_scaled_flat_match) {
    Stage *stage = *state;
    shake_mesh(stage, 0.05);
    for (int i = 1; i < PROP_COUNT; i += 4) {
        move_prop(stage, i,
                  limn_compose(stage->props[i].desc.transform, limn_scaling((limn_vec3){3, 3, 0})));
        check_queries(stage, UINT32_MAX);
    }
}

TEST(what_keeps_moving_is_refitted) {
    Stage *stage = *state;
    assert_true(update_trees(stage).trees_built > 0);
    for (int frame = 0; frame < 3; frame++) {
        limn_tree_stats idle = update_trees(stage);
        assert_int_equal(idle.trees_built + idle.trees_refitted, 0);
        for (int i = 2; i <= 4; i++)
            move_prop(stage, i,
                      limn_compose(limn_rotation(leaning(30), 10), stage->props[i].desc.transform));
        limn_tree_stats stats = update_trees(stage);
        if (frame > 0) assert_true(stats.trees_built == 0 && stats.trees_refitted == 1);
        check_queries(stage, UINT32_MAX);
    }
}

TEST(what_keeps_deforming_is_refitted) {
    Stage *stage = *state;
    update_trees(stage);
    for (int frame = 0; frame < 3; frame++) {
        shake_mesh(stage, 0.02);
        limn_tree_stats stats = update_trees(stage);
        if (frame > 0) assert_true(stats.trees_built == 0 && stats.trees_refitted == 2);
        check_queries(stage, UINT32_MAX);
    }
    shake_mesh(stage, 2); // beyond what a refit can mend
    assert_true(update_trees(stage).trees_built > 0);
    check_queries(stage, UINT32_MAX);
}

TEST(any_run_of_changes_matches) {
    Stage *stage = *state;
    for (int change = 0; change < 60; change++) {
        int number = random_below(&stage->random, PROP_COUNT);
        switch (stage->props[number].instance.generation ? change % 5 : -1) {
        case 0: move_prop(stage, number, random_transform(&stage->random, 1.8, 2)); break;
        case 1: hide_prop(stage, number, !stage->props[number].desc.hidden); break;
        case 2: remove_prop(stage, number); break;
        case 3: shake_mesh(stage, 0.05); break;
        case 4: remove_prop(stage, number); __attribute__((fallthrough));
        default: add_prop(stage, number, random_below(&stage->random, COUNT(stage->meshes)));
        }
        if (change % 3) update_trees(stage);
        if (change % 6 == 5) check_queries(stage, UINT32_MAX);
    }
}

#define STAGED(test) cmocka_unit_test_setup_teardown(test, set_stage, clear_stage)

int run_reference_tests(void) {
    const struct CMUnitTest tests[] = {
        STAGED(a_still_scene_matches_on_each_layer),  STAGED(instances_with_their_own_trees_match),
        STAGED(instances_that_are_scaled_flat_match), STAGED(what_keeps_moving_is_refitted),
        STAGED(what_keeps_deforming_is_refitted),     STAGED(any_run_of_changes_matches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
