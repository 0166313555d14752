// The glTF Asset Generator's models, against the pictures that come with them. Those were lit
// differently, so it is the pattern of the colours that is compared.
#include "samples.h"

#include <stdio.h>

enum { SIDE = 50, PIXELS = SIDE * SIDE };

// As in the groups' manifests.
static limn_camera_desc camera_for(const char *path) {
    bool is_far = strstr(path, "Instancing") && !strstr(path, "_08");
    limn_vec3 eye =
        strstr(path, "Node_") ? (limn_vec3){0, 20, -20} : (limn_vec3){0, 0, is_far ? 2.7 : 1.3};
    return (limn_camera_desc){.eye = eye, .fov = 0.8 * 180 / M_PI};
}

// Averaged down to `size`, as sRGB codes.
static limn_vec3 *read_reference(const char *model, int size) {
    const char *name = strrchr(model, '/');
    char path[256];
    snprintf(path, sizeof path, "%.*s/Figures/SampleImages%.*s.png", (int)(name - model), model,
             (int)strcspn(name, "."), name);
    limn_scene *scene = new_scene(1, NULL);
    limn_texture texture;
    limn_texture_desc desc;
    assert_ok(limn_load_texture(scene, path, &texture));
    assert_ok(limn_get_texture(scene, texture, &desc));
    int side = desc.image.width, step = side / size;
    assert_true(desc.image.height == side && side % size == 0);
    Pixel *pixels = desc.image.pixels;
    assert_non_null(pixels);
    limn_vec3 *codes = allocate_zeroed((size_t)size * size, sizeof *codes);
    for (int i = 0; i < side * side; i++) {
        limn_vec3 *sum = &codes[i / side / step * size + i % side / step];
        *sum = plus(*sum, times((limn_vec3){pixels[i][0], pixels[i][1], pixels[i][2]},
                                1.0 / (step * step)));
    }
    free_scene(scene);
    return codes;
}

static Picture photograph(const char *model, int size, limn_mode mode, limn_shader shader) {
    limn_scene *scene = load_model(model);
    limn_camera_desc camera = camera_for(model);
    Picture picture =
        take_picture_as_described(scene, size, size,
                                  (limn_render_desc){.mode = mode,
                                                     .shader = shader,
                                                     .camera = &camera,
                                                     .path.samples = size > SIDE ? 4 : 16});
    free_scene(scene);
    return picture;
}

// Pearson's, over the opaque pixels, with each channel measured from its own mean.
static double correlation(const Picture *picture, const limn_vec3 *reference) {
    limn_vec3 sums[2] = {0};
    double count = 0, product = 0, squares[2] = {0};
    for (int i = 0; i < PIXELS; i++) {
        const uint8_t *pixel = picture->color[i];
        if (pixel[3] < 255) continue;
        limn_vec3 both[2] = {{pixel[0], pixel[1], pixel[2]}, reference[i]};
        count++;
        product += dot(both[0], both[1]);
        for (int k = 0; k < 2; k++) {
            sums[k] = plus(sums[k], both[k]);
            squares[k] += dot(both[k], both[k]);
        }
    }
    for (int k = 0; k < 2; k++) squares[k] -= dot(sums[k], sums[k]) / count;
    return (product - dot(sums[0], sums[1]) / count) / sqrt(squares[0] * squares[1]);
}

static void assert_patterns_match(const char *pattern, limn_shader shader, double least) {
    glob_t found = find_files(pattern);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        limn_vec3 *reference = read_reference(found.gl_pathv[i], SIDE);
        FOR_EACH_MODE(mode) {
            Picture picture = photograph(found.gl_pathv[i], SIDE, mode, shader);
            double likeness = correlation(&picture, reference);
            assert_that(likeness >= least, "%s correlates by %.3f in mode %d", found.gl_pathv[i],
                        likeness, mode);
            free_picture(&picture);
        }
        free(reference);
    }
    globfree(&found);
}

static void assert_colours_match(const char *pattern, double least) {
    assert_patterns_match(pattern, LIMN_SHADER_TEXTURE, least);
}

TEST(textures_and_vertex_colours_have_the_pattern_of_the_reference) {
    assert_colours_match(
        "conformance/{Buffer_Interleaved,Mesh_PrimitiveVertexColor,Mesh_Primitives}/*.gltf", 0.97);
    assert_colours_match("conformance/{Texture_Sampler/*,Instancing/*_0?}.gltf", 0.93);
    assert_colours_match("conformance/{Material_DoubleSided/*,Mesh_PrimitiveAttribute/"
                         "*,Mesh_PrimitivesUV/*_0[2468]}.gltf",
                         0.9);
    assert_colours_match("conformance/Material_{Metal*/*_0[28],Specular*/*_{02,08,12}}.gltf", 0.9);
}

// These are dark grey, so lighting accounts for more of their pictures.
TEST(nodes_put_their_meshes_where_the_reference_does) {
    assert_colours_match("conformance/Node_*/*.gltf", 0.5);
}

TEST(normal_emissive_and_metallic_maps_have_the_pattern_of_the_reference) {
    assert_patterns_match("conformance/Material{/*_0[46],_Metal*/*_{04,10},_Mixed/*_02}.gltf",
                          LIMN_SHADER_DEFAULT, 0.7);
}

static bool is_on_or_by_a_mark(const Picture *marks, int index) {
    const int steps[] = {-marks->width, -1, 0, 1, marks->width};
    for (int i = 0; i < COUNT(steps); i++) {
        int other = index + steps[i];
        if (other >= 0 && other < marks->width * marks->height && marks->color[other][3])
            return true;
    }
    return false;
}

// But for its points, the reference of Mesh_PrimitiveMode_00 is the backdrop of all the others.
TEST(masks_leave_the_backdrop_where_the_reference_does) {
    enum { LARGE = 200 };
    const char *points = "conformance/Mesh_PrimitiveMode/Mesh_PrimitiveMode_00.gltf";
    limn_vec3 *backdrop = read_reference(points, LARGE);
    Picture marks = photograph(points, LARGE, LIMN_MODE_RASTER, LIMN_SHADER_TEXTURE);
    glob_t found = find_files("conformance/{Material_AlphaMask/*,Material_Mixed/"
                              "*_02,Mesh_PrimitiveMode/*_{04,06,12,14}}.gltf");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        limn_vec3 *reference = read_reference(found.gl_pathv[i], LARGE);
        FOR_EACH_MODE(mode) {
            Picture picture = photograph(found.gl_pathv[i], LARGE, mode, LIMN_SHADER_TEXTURE);
            int wrong = 0;
            for (int k = 0; k < LARGE * LARGE; k++) {
                if (is_on_or_by_a_mark(&marks, k)) continue;
                double change = vector_length(minus(reference[k], backdrop[k]));
                wrong += picture.color[k][3] == 0 ? change > 20
                                                  : picture.color[k][3] == 255 && change < 1;
            }
            assert_that(wrong <= LARGE * LARGE / 200, "%s has %d wrong pixels in mode %d",
                        found.gl_pathv[i], wrong, mode);
            free_picture(&picture);
        }
        free(reference);
    }
    globfree(&found);
    free_picture(&marks);
    free(backdrop);
}

TEST(a_blended_factor_becomes_the_pictures_alpha) {
    FOR_EACH_MODE(mode) {
        Picture picture = photograph("conformance/Material_AlphaBlend/*_02.gltf", SIDE, mode,
                                     LIMN_SHADER_DEFAULT);
        int sum = 0;
        for (int x = 10; x < SIDE - 10; x++) sum += picture.color[PIXELS / 2 + x][3];
        assert_near(sum / (255.0 * (SIDE - 20)), 0.7, 0.02);
        free_picture(&picture);
    }
}

int run_conformance_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(textures_and_vertex_colours_have_the_pattern_of_the_reference),
        cmocka_unit_test(nodes_put_their_meshes_where_the_reference_does),
        cmocka_unit_test(normal_emissive_and_metallic_maps_have_the_pattern_of_the_reference),
        cmocka_unit_test(masks_leave_the_backdrop_where_the_reference_does),
        cmocka_unit_test(a_blended_factor_becomes_the_pictures_alpha),
    };
    return cmocka_run_group_tests_name("conformance", tests, NULL, NULL);
}
