// Posed vertices against the reference, on random files and on every published one that moves.
#include "gltf_builder.h"
#include "gltf_reference.h"

// Errors are measured in the model's largest coordinate at that moment.
static const double tolerance = 2e-6;

// ---- Comparing ---------------------------------------------------------------------------------

static limn_pose only_pose(void) {
    assert_int_equal(scene_info().poses, 1);
    return limn_next_pose(scene, (limn_pose){0});
}

static limn_clip nth_clip(int index) {
    limn_clip clip = {0};
    for (int i = 0; i <= index; i++) clip = limn_next_clip(scene, clip);
    return clip;
}

static Vec3 point_at(const ReferencePoints *points, size_t i) {
    return (Vec3){points->points[i][0], points->points[i][1], points->points[i][2]};
}

// `twins` gives the reference's corner for each vertex of a sole mesh. Default: corners are in
// order.
static double error_at(const Reference *reference, int animation, double time,
                       const size_t *twins) {
    limn_playback playback = {nth_clip(animation), time, 1, false};
    assert_int_equal(limn_blend_clips(scene, only_pose(), &playback, animation >= 0), LIMN_OK);
    double worst = 0, reach = DBL_MIN;
    for (limn_instance i = {0}; (i = limn_next_instance(scene, i)).generation;) {
        limn_instance_desc instance;
        limn_mesh_desc mesh;
        assert_int_equal(limn_get_instance(scene, i, &instance), LIMN_OK);
        assert_int_equal(limn_get_mesh(scene, instance.mesh, &mesh), LIMN_OK);
        Vec3 *posed = calloc(mesh.vertex_count, sizeof *posed);
        assert_int_equal(limn_get_posed_vertices(scene, i, posed, NULL), LIMN_OK);
        ReferencePoints corners =
            reference_corners(reference, instance.attachment.node, animation, time);
        assert_int_equal(corners.count, 3 * mesh.triangle_count);
        for (size_t c = 0; c < corners.count; c++) {
            Vec3 expected = point_at(&corners, twins ? twins[mesh.indices[c]] : c);
            double error = vec3_length(vec3_sub(posed[mesh.indices[c]], expected));
            worst = fmax(worst, isnan(error) ? INFINITY : error);
            reach = fmax(reach, vec3_length(expected));
        }
        free(corners.points);
        free(posed);
    }
    return worst / reach;
}

// At rest, and in each clip before its start, after its end, and on and between some of its keys.
static double worst_error(const Reference *reference, const size_t *twins) {
    const json_t *animations = json_object_get(reference->root, "animations");
    assert_int_equal(scene_info().clips, json_array_size(animations));
    double worst = error_at(reference, -1, 0, twins);
    for (int a = 0; a < (int)json_array_size(animations); a++) {
        const json_t *samplers = json_object_get(json_array_get(animations, (size_t)a), "samplers");
        worst = fmax(worst, error_at(reference, a, -1, twins));
        worst = fmax(worst, error_at(reference, a, 1000, twins));
        for (size_t step = 0; step < 5; step++) {
            size_t count;
            const double *times =
                reference_times(reference, a, step % json_array_size(samplers), &count);
            size_t key = step * (count - 1) / 4, next = LM_MIN(key + 1, count - 1);
            double between = times[key] + (times[next] - times[key]) * (0.15 + 0.2 * (double)step);
            worst = fmax(worst, error_at(reference, a, times[key], twins));
            worst = fmax(worst, error_at(reference, a, between, twins));
        }
    }
    return worst;
}

static double checked_error(const char *path) {
    load(path);
    Reference reference = open_reference(path);
    double error = worst_error(&reference, NULL);
    close_reference(&reference);
    if (!(error <= tolerance)) fail_msg("%s is off by %g", path, error);
    return error;
}

// ---- Random files ------------------------------------------------------------------------------

enum { NODES = 12, JOINTS = 5, VERTICES = 9, TARGETS = 3, MESHES = 2, SKINS = 2, MOST_KEYS = 5 };

typedef struct Maker {
    Builder builder;
    unsigned short seed[3];
    double numbers[256];
} Maker;

static int pick(Maker *maker, int count) { return (int)(nrand48(maker->seed) % count); }

// They hold until the next call.
static double *draw(Maker *maker, size_t count, double low, double high) {
    for (size_t i = 0; i < count; i++)
        maker->numbers[i] = low + (high - low) * erand48(maker->seed);
    return maker->numbers;
}

static double *draw_affine(Maker *maker, size_t count) {
    double *m = draw(maker, 16 * count, -1, 1);
    for (size_t i = 3; i < 16 * count; i += 4) m[i] = i % 16 == 15;
    return m;
}

static json_t *json_numbers(const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(array, json_real(values[i]));
    return array;
}

static json_t *make_primitive(Maker *maker) {
    Builder *builder = &maker->builder;
    const Component weight_types[] = {FLOAT, NORMALIZED_UNSIGNED_BYTE, NORMALIZED_UNSIGNED_SHORT};
    int positions = add_accessor(builder, FLOAT, 3, VERTICES, draw(maker, 27, -1, 1));
    Component type = pick(maker, 2) ? UNSIGNED_BYTE : UNSIGNED_SHORT;
    int joints = add_accessor(builder, type, 4, VERTICES, draw(maker, 36, 0, JOINTS - 1));
    type = weight_types[pick(maker, 3)];
    int weights = add_accessor(builder, type, 4, VERTICES, draw(maker, 36, 0.01, 1));
    // The first vertices go unused, so that the mesh starts within its accessors.
    int indices = add_accessor(builder, UNSIGNED_BYTE, 1, 12, draw(maker, 12, 2, VERTICES - 1));

    json_t *targets = json_array();
    for (int t = 0; t < TARGETS; t++) {
        type = pick(maker, 2) ? FLOAT : NORMALIZED_SHORT;
        double *shifts = draw(maker, 27, -1, 1);
        memset(&shifts[3 * (size_t)pick(maker, 6)], 0, 9 * sizeof *shifts);
        int accessor = (pick(maker, 2) ? add_accessor : add_sparse_accessor)(builder, type, 3,
                                                                             VERTICES, shifts);
        json_array_append_new(targets, pick(maker, 5) ? json_pack("{si}", "POSITION", accessor)
                                                      : json_object());
    }
    return json_pack("{s{sisisi}siso}", "attributes", "POSITION", positions, "JOINTS_0", joints,
                     "WEIGHTS_0", weights, "indices", indices, "targets", targets);
}

static void make_skin(Maker *maker) {
    json_t *joints = json_array(), *skin = json_pack("{so}", "joints", joints);
    for (int j = 0, first = pick(maker, NODES); j < JOINTS; j++)
        json_array_append_new(joints, json_integer((first + 5 * j) % NODES));
    int matrices = add_accessor(&maker->builder, FLOAT, 16, JOINTS, draw_affine(maker, JOINTS));
    if (pick(maker, 3)) json_object_set_new(skin, "inverseBindMatrices", json_integer(matrices));
    add_item(&maker->builder, "skins", skin);
}

// Every fourth node has a matrix, and so is not animated. Parents come after their children.
static void make_nodes(Maker *maker) {
    json_t *nodes[NODES];
    for (int n = 0; n < NODES; n++) {
        json_t *node = nodes[n] = json_pack("{s[]si}", "children", "mesh", pick(maker, MESHES));
        if (n % 4 == 3) {
            json_object_set_new(node, "matrix", json_numbers(draw_affine(maker, 1), 16));
        } else {
            json_object_set_new(node, "translation", json_numbers(draw(maker, 3, -2, 2), 3));
            json_object_set_new(node, "rotation", json_numbers(draw(maker, 4, -1, 1), 4));
            json_object_set_new(node, "scale", json_numbers(draw(maker, 3, -0.5, 2), 3));
        }
        if (pick(maker, 2)) json_object_set_new(node, "skin", json_integer(pick(maker, SKINS)));
        if (pick(maker, 2))
            json_object_set_new(node, "weights",
                                json_numbers(draw(maker, TARGETS, -1, 2), TARGETS));
        add_item(&maker->builder, "nodes", node);
    }
    for (int n = 0; n < NODES; n++) {
        int parent = n + 1 + pick(maker, 4);
        if (parent < NODES)
            json_array_append_new(json_object_get(nodes[parent], "children"), json_integer(n));
    }
}

static json_t *make_sampler(Maker *maker, limn_property property) {
    const char *const interpolations[] = {"LINEAR", "STEP", "CUBICSPLINE"};
    const Component types[] = {FLOAT, NORMALIZED_BYTE, NORMALIZED_SHORT};
    size_t keys = 1 + (size_t)pick(maker, MOST_KEYS);
    double *times = draw(maker, keys, 0.1, 1);
    for (size_t i = 1; i < keys; i++) times[i] += times[i - 1];
    int input = add_accessor(&maker->builder, FLOAT, 1, keys, times), style = pick(maker, 3);

    bool is_weights = property == LIMN_PROPERTY_WEIGHTS;
    size_t width = is_weights ? 1 : property == LIMN_PROPERTY_ROTATION ? 4 : 3;
    size_t count = keys * (style == 2 ? 3 : 1) * (is_weights ? TARGETS : 1);
    Component type = width == 3 ? FLOAT : types[pick(maker, 3)];
    double *values = draw(maker, width * count, -1, 1);
    int output = (pick(maker, 4) ? add_accessor : add_sparse_accessor)(&maker->builder, type, width,
                                                                       count, values);
    return json_pack("{sisiss}", "input", input, "output", output, "interpolation",
                     interpolations[style]);
}

static void make_animation(Maker *maker) {
    const char *const paths[] = {"translation", "rotation", "scale", "weights"};
    json_t *channels = json_array(), *samplers = json_array();
    for (limn_property p = 0; p <= LIMN_PROPERTY_WEIGHTS; p++) {
        int sampler = -1;
        for (int n = 0; n < NODES; n++) {
            if ((n % 4 == 3 && p != LIMN_PROPERTY_WEIGHTS) || pick(maker, 2)) continue;
            if (sampler < 0 || pick(maker, 4)) { // some channels share theirs
                sampler = (int)json_array_size(samplers);
                json_array_append_new(samplers, make_sampler(maker, p));
            }
            json_array_append_new(channels, json_pack("{sis{siss}}", "sampler", sampler, "target",
                                                      "node", n, "path", paths[p]));
        }
    }
    add_item(&maker->builder, "animations",
             json_pack("{soso}", "channels", channels, "samplers", samplers));
}

static void write_random_gltf(unsigned short seed) {
    Maker maker = {.seed = {1, seed, 5}};
    start_gltf(&maker.builder);
    for (int m = 0; m < MESHES; m++) {
        json_t *primitives = json_array(), *mesh = json_pack("{so}", "primitives", primitives);
        for (int p = 0; p <= m; p++) json_array_append_new(primitives, make_primitive(&maker));
        if (m)
            json_object_set_new(mesh, "weights",
                                json_numbers(draw(&maker, TARGETS, 0, 1), TARGETS));
        add_item(&maker.builder, "meshes", mesh);
    }
    for (int s = 0; s < SKINS; s++) make_skin(&maker);
    make_nodes(&maker);
    for (int a = 0; a < 2; a++) make_animation(&maker);
    finish_gltf(&maker.builder, "");
}

TEST(random_files_pose_as_the_reference_does) {
    double worst = 0;
    for (unsigned short seed = 0; seed < 40; seed++) {
        write_random_gltf(seed);
        worst = fmax(worst, checked_error("model.gltf"));
        assert_int_equal(scene_info().instances, NODES);
    }
    print_message("worst error: %.2g\n", worst);
}

// ---- Published files ---------------------------------------------------------------------------

static bool holds_plain_motion(const char *path) {
    json_t *root = read_gltf_document(path);
    bool moves = json_object_get(root, "animations") || json_object_get(root, "skins");
    json_decref(root);
    return (moves || strstr(path, "Morph")) && !strstr(path, "Draco");
}

TEST(real_models_pose_as_the_reference_does) {
    glob_t found = find_models("{gltf/*,conformance}/*/*.{gltf,glb}");
    double worst = 0;
    int count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (!holds_plain_motion(found.gl_pathv[i])) continue;
        worst = fmax(worst, checked_error(found.gl_pathv[i]));
        count++;
    }
    globfree(&found);
    assert_true(count >= 38);
    print_message("worst error in %d files: %.2g\n", count, worst);
}

// Draco reorders and rounds the vertices, so each is paired with the plain file's nearest at rest.
TEST(a_real_draco_skin_moves_as_its_plain_twin) {
    glob_t found = find_models("gltf/CesiumMan/glTF-Draco/*.gltf");
    load(found.gl_pathv[0]);
    globfree(&found);
    Reference reference = open_reference("gltf/CesiumMan/glTF-Binary/CesiumMan.glb");
    ReferencePoints rest =
        reference_corners(&reference, instance_named(NULL).attachment.node, -1, 0);
    size_t count = mesh_of(NULL).vertex_count, *twins = calloc(count, sizeof *twins);
    Vec3 *posed = calloc(count, sizeof *posed);
    limn_instance instance = limn_next_instance(scene, (limn_instance){0});
    assert_int_equal(limn_get_posed_vertices(scene, instance, posed, NULL), LIMN_OK);
    for (size_t v = 0; v < count; v++) {
        double least = INFINITY;
        for (size_t c = 0; c < rest.count; c++) {
            Vec3 gap = vec3_sub(posed[v], point_at(&rest, c));
            if (vec3_dot(gap, gap) < least) least = vec3_dot(gap, gap), twins[v] = c;
        }
    }
    double error = worst_error(&reference, twins);
    print_message("worst error: %.2g\n", error);
    assert_true(error < 2e-3);
    free(posed);
    free(twins);
    free(rest.points);
    close_reference(&reference);
}

int run_gltf_pose_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(random_files_pose_as_the_reference_does),
        CASE(real_models_pose_as_the_reference_does),
        CASE(a_real_draco_skin_moves_as_its_plain_twin),
    };
    return cmocka_run_group_tests_name("glTF poses", tests, NULL, NULL);
}
