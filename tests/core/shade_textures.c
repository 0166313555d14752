// Texture sampling against a plain sampler in double precision, alpha masks and lazy decoding.
#include "groups.h"
#include "support.h"

static const limn_color white = {1, 1, 1};

typedef struct Level {
    int width, height;
    limn_vec3 *texels;
} Level;

typedef struct Pyramid {
    Level levels[16];
    int count;
} Pyramid;

// The share of texel `small` that texel `large` of the level above takes up.
static double overlap(int small, int small_side, int large, int large_side) {
    double ratio = (double)small_side / large_side;
    return fmax(fmin(small + 1, (large + 1) * ratio) - fmax(small, large * ratio), 0);
}

static Level halve(const Level *level) {
    Level half = {level->width > 1 ? level->width / 2 : 1,
                  level->height > 1 ? level->height / 2 : 1, NULL};
    half.texels = allocate_zeroed(half.width * half.height, sizeof *half.texels);
    for (int i = 0; i < half.width * half.height; i++)
        for (int x = i % half.width, y = i / half.width, k = 0; k < 9; k++) {
            int from_x = 2 * x + k % 3, from_y = 2 * y + k / 3;
            if (from_x >= level->width || from_y >= level->height) continue;
            double share = overlap(x, half.width, from_x, level->width) *
                           overlap(y, half.height, from_y, level->height);
            half.texels[i] =
                plus(half.texels[i], times(level->texels[from_y * level->width + from_x], share));
        }
    return half;
}

static Pyramid make_pyramid(Pixel *pixels, int width, int height) {
    Pyramid pyramid = {{{width, height, allocate_zeroed(width * height, sizeof(limn_vec3))}}, 1};
    Level *level = pyramid.levels;
    for (int i = 0; i < width * height; i++)
        level->texels[i] =
            (limn_vec3){linear_from_code(pixels[i][0]), linear_from_code(pixels[i][1]),
                        linear_from_code(pixels[i][2])};
    for (; level->width * level->height > 1; level++, pyramid.count++) level[1] = halve(level);
    return pyramid;
}

static int wrapped(int index, int side, limn_wrap wrap) {
    if (wrap == LIMN_WRAP_CLAMP) return index < 0 ? 0 : index < side ? index : side - 1;
    int period = wrap == LIMN_WRAP_MIRROR ? 2 * side : side;
    index = (index % period + period) % period;
    return index < side ? index : period - 1 - index;
}

static limn_vec3 mix(limn_vec3 a, limn_vec3 b, double share) {
    return plus(a, times(minus(b, a), share));
}

static limn_vec3 texel_at(const Level *level, const limn_map *map, double x, double y) {
    assert_that(level->texels, "there is no such level");
    return level->texels[wrapped((int)floor(y), level->height, map->wrap_v) * level->width +
                         wrapped((int)floor(x), level->width, map->wrap_u)];
}

static limn_vec3 sample_level(const Level *level, const limn_map *map, limn_vec3 uv) {
    double x = uv.x * level->width, y = uv.y * level->height;
    if (map->filter == LIMN_FILTER_NEAREST) return texel_at(level, map, x, y);
    x -= 0.5, y -= 0.5;
    double across = x - floor(x);
    return mix(mix(texel_at(level, map, x, y), texel_at(level, map, x + 1, y), across),
               mix(texel_at(level, map, x, y + 1), texel_at(level, map, x + 1, y + 1), across),
               y - floor(y));
}

static limn_vec3 sample(const Pyramid *pyramid, const limn_map *map, limn_vec3 uv, double detail) {
    detail = fmin(fmax(detail, 0), pyramid->count - 1);
    if (map->filter != LIMN_FILTER_TRILINEAR)
        return sample_level(&pyramid->levels[lround(detail)], map, uv);
    return mix(sample_level(&pyramid->levels[(int)detail], map, uv),
               sample_level(&pyramid->levels[(int)ceil(detail)], map, uv), detail - floor(detail));
}

enum { WIDTH = 21, HEIGHT = 14 };

// A textured plane that fills the picture.
typedef struct Sampling {
    Shape plane;
    limn_camera_desc camera;
    Pyramid pyramid;
    limn_map map;
} Sampling;

static limn_vec3 uv_at(const Sampling *sampling, double x, double y) {
    const Shape *plane = &sampling->plane;
    Hit hit = hit_plane(plane, 0, ray_through(&sampling->camera, WIDTH, HEIGHT, x, y));
    limn_vec3 uv = {interpolate(plane, hit, plane->uvs, 2, 0),
                    interpolate(plane, hit, plane->uvs, 2, 1), 1};
    const float *transform = sampling->map.transform;
    return (limn_vec3){dot(vector_from(transform), uv), dot(vector_from(transform + 3), uv), 0};
}

// The logarithm of the longer side of a pixel's footprint, in texels.
static double detail_at(const Sampling *sampling, double x, double y) {
    const Level *top = sampling->pyramid.levels;
    limn_vec3 uv = uv_at(sampling, x, y);
    limn_vec3 across = minus(uv_at(sampling, x + 1e-4, y), uv);
    limn_vec3 down = minus(uv_at(sampling, x, y + 1e-4), uv);
    return log2(1e4 * fmax(hypot(across.x * top->width, across.y * top->height),
                           hypot(down.x * top->width, down.y * top->height)));
}

// The sampler may take the logarithm roughly, and rounding may move a point across a texel's edge.
// So a pixel must lie, to within a step, among the reference's answers for such nearby inputs.
static void check_pixel(const Sampling *sampling, const Picture *pictures, int count, int x,
                        int y) {
    limn_vec3 uv = uv_at(sampling, x + 0.5, y + 0.5);
    double detail = detail_at(sampling, x + 0.5, y + 0.5), low[3] = {1, 1, 1}, high[3] = {0};
    double details[] = {detail - 0.05, detail + 0.001, fmax(floor(detail), detail - 0.05)};
    for (int i = 0; i < 4 * COUNT(details); i++) {
        limn_vec3 nudge = {i & 1 ? 5e-6 : -5e-6, i & 2 ? 5e-6 : -5e-6, 0};
        limn_vec3 color =
            sample(&sampling->pyramid, &sampling->map, plus(uv, nudge), details[i / 4]);
        double channels[3] = {color.x, color.y, color.z};
        for (int c = 0; c < 3; c++)
            low[c] = fmin(low[c], channels[c]), high[c] = fmax(high[c], channels[c]);
    }
    for (int c = 0; c < 3; c++) {
        long least = lround(code_from_linear(low[c])), most = lround(code_from_linear(high[c]));
        for (int i = 0; i < count; i++) {
            int got = pictures[i].color[y * WIDTH + x][c];
            assert_that(got >= least - 1 && got <= most + 1,
                        "%dx%d, filter %d, level %.2f: pixel %d, %d has %d, not %ld to %ld",
                        sampling->pyramid.levels->width, sampling->pyramid.levels->height,
                        sampling->map.filter, detail, x, y, got, least, most);
        }
    }
}

// The variant's bits choose the second UV set, the frame's filter and the emission map.
static void check_sampling(limn_scene *scene, const Sampling *sampling, int variant) {
    limn_mesh_desc mesh = describe_shape(&sampling->plane);
    limn_render_desc desc = {.camera = &sampling->camera};
    limn_material_desc material = unlit_material(white);
    limn_map map = sampling->map;
    if (variant & 1) map.uv_set = 1, mesh.second_uvs = mesh.uvs, mesh.uvs = mesh.positions;
    if (variant & 2) desc.filter = map.filter, map.filter = 1 + map.filter % 3;
    if (variant & 4)
        material = (limn_material_desc){.emission = white, .emission_map = map, .two_sided = true};
    else
        material.base_color_map = map;
    limn_instance instance = show_mesh(scene, mesh, add_material(scene, material));

    Picture pictures[LIMN_SIMD_COUNT];
    int count = 0;
    FOR_EACH_BACKEND(scene) pictures[count++] = take_picture(scene, WIDTH, HEIGHT, desc);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        check_pixel(sampling, pictures, count, i % WIDTH, i / WIDTH);
    for (int i = 0; i < count; i++) free_picture(&pictures[i]);
    assert_ok(limn_remove_instance(scene, instance));
}

TEST(sampling_matches_the_reference) {
    static const int sizes[][2] = {{1, 1}, {1, 9},   {13, 1},  {2, 2},
                                   {7, 8}, {16, 16}, {45, 23}, {64, 127}};
    Random random = {1};
    Sampling sampling = {make_floor(1, 10),
                         .camera = {.eye = {0.5, 2, 2}, .up = {0.1, 1, 0}, .fov = 50}};
    for (int s = 0; s < COUNT(sizes); s++) {
        int width = sizes[s][0], height = sizes[s][1];
        limn_scene *scene = new_scene(1, NULL);
        Pixel *pixels = random_pixels(&random, width * height);
        sampling.pyramid = make_pyramid(pixels, width, height);
        sampling.map.texture = add_texture(scene, pixels, width, height);
        for (int i = 0; i < 27; i++) {
            sampling.map.filter = LIMN_FILTER_NEAREST + i % 3;
            sampling.map.wrap_u = i / 3 % 3;
            sampling.map.wrap_v = i / 9;
            sampling.camera.ortho_height = random_below(&random, 3) ? 0 : 2;
            // From magnified to far smaller than a pixel, around a corner of the image.
            double scale = exp2(random_between(&random, -1, 6));
            for (int row = 0; row < 2; row++) {
                float *t = sampling.map.transform + 3 * row;
                t[0] = (float)random_between(&random, -scale, scale);
                t[1] = (float)random_between(&random, -scale, scale);
                t[2] = (float)random_below(&random, 2) - (t[0] + t[1]) / 2;
            }
            check_sampling(scene, &sampling, random_below(&random, 8));
        }
        for (int i = 0; i < sampling.pyramid.count; i++) free(sampling.pyramid.levels[i].texels);
        free(pixels);
        free_scene(scene);
    }
    free_shape(&sampling.plane);
}

// Shows the material on a backdrop, and takes that away again. `colors` may be null.
static Picture picture_of(limn_scene *scene, limn_material_desc material, const float *colors,
                          int width, int height) {
    Shape backdrop = make_backdrop(width, height);
    limn_mesh_desc mesh = describe_shape(&backdrop);
    mesh.colors = colors;
    limn_instance instance = show_mesh(scene, mesh, add_material(scene, material));
    limn_camera_desc camera = pixel_camera(width, height);
    Picture picture = take_picture(scene, width, height, (limn_render_desc){.camera = &camera});
    assert_ok(limn_remove_instance(scene, instance));
    free_shape(&backdrop);
    return picture;
}

static limn_material_desc textured(limn_scene *scene, Pixel *pixels, int width, int height) {
    limn_material_desc material = unlit_material(white);
    material.base_color_map.texture = add_texture(scene, pixels, width, height);
    return material;
}

TEST(every_8_bit_value_survives_the_texture_shader) {
    enum { SIDE = 64 };
    Random random = {2};
    Pixel *pixels = random_pixels(&random, SIDE * SIDE);
    for (int i = 0; i < 3 * 256; i++) pixels[i][i / 256] = (uint8_t)i;
    limn_scene *scene = new_scene(1, NULL);
    limn_material_desc material = textured(scene, pixels, SIDE, SIDE);
    for (int i = 0; i < SIDE * SIDE; i++) pixels[i][3] = 255; // an opaque material ignores alpha
    FOR_EACH_BACKEND(scene) {
        for (limn_filter filter = 0; filter <= LIMN_FILTER_TRILINEAR; filter++) {
            material.base_color_map.filter = filter;
            Picture picture = picture_of(scene, material, NULL, SIDE, SIDE);
            assert_memory_equal(picture.color, pixels, sizeof(Pixel[SIDE * SIDE]));
            free_picture(&picture);
        }
    }
    free(pixels);
    free_scene(scene);
}

TEST(mips_average_in_linear_light) {
    Pixel checks[16 * 16];
    for (int i = 0; i < COUNT(checks); i++) memset(checks[i], (i + i / 16) % 2 * 255, 4);
    limn_scene *scene = new_scene(1, NULL);
    for (int side = 1; side <= 8; side++) {
        Picture picture = picture_of(scene, textured(scene, checks, 16, 16), NULL, side, side);
        for (int i = 0; i < side * side; i++) assert_color(&picture, i, (limn_vec3){0.5, 0.5, 0.5});
        free_picture(&picture);
    }
    free_scene(scene);
}

TEST(vertex_colors_multiply_color_and_alpha) {
    enum { SIDE = 20 };
    // Red and alpha rise to the right, and green downwards.
    const float colors[] = {0, 0, 1, 0, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 1, 1};
    limn_scene *scene = new_scene(1, NULL);
    limn_material_desc material = textured(scene, &(Pixel){255, 200, 100, 204}, 1, 1);
    material.base_color = (limn_color){0.5f, 1, 0.8f};
    material.alpha_mode = LIMN_ALPHA_MASK;
    material.alpha = 0.9f;
    material.alpha_cutoff = 0.25f;
    FOR_EACH_BACKEND(scene) {
        Picture picture = picture_of(scene, material, colors, SIDE, SIDE);
        for (int i = 0; i < SIDE * SIDE; i++) {
            int x = i % SIDE, y = i / SIDE;
            double u = (x + 0.5) / SIDE, v = (y + 0.5) / SIDE;
            assert_int_equal(picture.depth[i] > 0, u * 0.8 * 0.9 >= 0.25);
            if (picture.depth[i] > 0)
                assert_color(
                    &picture, i,
                    (limn_vec3){0.5 * u, v * linear_from_code(200), 0.8 * linear_from_code(100)});
        }
        free_picture(&picture);
    }
    free_scene(scene);
}

TEST(a_mask_keeps_the_pixels_whose_alpha_reaches_the_cutoff) {
    Pixel rising[256], falling[256], grey[256];
    for (int i = 0; i < 256; i++) {
        memcpy(rising[i], (Pixel){9, 9, 9, (uint8_t)i}, 4);
        memcpy(falling[255 - i], rising[i], 4);
        memcpy(grey[255 - i], (Pixel){(uint8_t)i, (uint8_t)i, (uint8_t)i, 255}, 4);
    }
    limn_scene *scene = new_scene(1, NULL);
    const limn_texture alpha_maps[] = {
        {0}, add_texture(scene, falling, 16, 16), add_texture(scene, grey, 16, 16)};
    const float cutoffs[] = {0, 0.1f, 0.5f, 0.99f, 1, 1.5f};
    limn_material_desc material = textured(scene, rising, 16, 16);
    material.alpha_mode = LIMN_ALPHA_MASK;
    FOR_EACH_BACKEND(scene) {
        for (int choice = 0; choice < 3 * COUNT(cutoffs); choice++) {
            material.alpha_map.texture = alpha_maps[choice % 3];
            material.alpha_cutoff = cutoffs[choice / 3];
            Picture picture = picture_of(scene, material, NULL, 16, 16);
            for (int i = 0; i < 256; i++) {
                bool kept = (choice % 3 ? 255 - i : i) >= 255 * material.alpha_cutoff;
                assert_int_equal(picture.color[i][3], kept ? 255 : 0);
                assert_int_equal(picture.depth[i] > 0, kept);
            }
            free_picture(&picture);
        }
    }
    free_scene(scene);
}

TEST(cutouts_keep_their_coverage_and_color_at_any_distance) {
    enum { SIDE = 256 };
    // Green specks on transparent black. Averaged, their alpha falls short of the cutoff.
    Random random = {3};
    Pixel *leaves = allocate_zeroed(SIDE * SIDE, sizeof *leaves);
    for (int i = 0; i < SIDE * SIDE; i++)
        if (random_below(&random, 4) == 0) memcpy(leaves[i], (Pixel){0, 200, 0, 255}, 4);
    limn_scene *scene = new_scene(1, NULL);
    limn_material_desc material = textured(scene, leaves, SIDE, SIDE);
    material.alpha_mode = LIMN_ALPHA_MASK;
    const int sides[] = {300, 256, 128, 90, 64, 45, 32, 23, 16};
    for (int s = 0; s < COUNT(sides); s++) {
        int count = sides[s] * sides[s];
        Picture picture = picture_of(scene, material, NULL, sides[s], sides[s]);
        double coverage = (double)picture.stats.covered_pixels / count;
        // Between two levels, filtering smooths specks that each level has to itself.
        bool on_a_level = SIDE % sides[s] == 0;
        assert_that(fabs(coverage - 0.25) <= (on_a_level ? 0.05 : 0.125),
                    "%.3f is covered at %d pixels", coverage, sides[s]);
        for (int i = 0; i < count; i++)
            if (picture.depth[i] > 0)
                assert_color(&picture, i, (limn_vec3){0, linear_from_code(200), 0});
        free_picture(&picture);
    }
    free(leaves);
    free_scene(scene);
}

static int decode_count;

// The one encoded byte is a grey level, of which zero is an error.
static const char *decode_grey(const void *encoded, size_t size, const limn_image *image) {
    uint8_t grey = ((const uint8_t *)encoded)[size - 1];
    decode_count++;
    memset(image->pixels, grey, sizeof(Pixel) * image->width * image->height);
    return grey ? NULL : "it is blank";
}

static void check_lazy_texture(uint8_t grey, Warnings *warnings, double expected) {
    limn_scene *scene = new_scene(2, warnings);
    limn_texture_desc lazy = {"lazy", {.width = 5, .height = 3}, &grey, 1, decode_grey};
    limn_material_desc material = unlit_material(white);
    decode_count = 0;
    assert_ok(limn_add_texture(scene, &lazy, &material.base_color_map.texture));
    Shape backdrop = make_backdrop(1, 1);
    show_mesh(scene, describe_shape(&backdrop), add_material(scene, material));

    limn_camera_desc facing = pixel_camera(1, 1), away = facing;
    away.target.z = -1;
    Picture picture = take_picture(scene, 1, 1, (limn_render_desc){.camera = &away});
    assert_ok(render_into(&picture, scene, (limn_render_desc){.shader = LIMN_SHADER_NORMAL}));
    assert_ok(limn_render(
        scene, &(limn_render_desc){.depth = {picture.depth, 1, 1, LIMN_FORMAT_R32F, 0}}, NULL));
    assert_int_equal(decode_count, 0);
    for (int frame = 0; frame < 3; frame++) {
        assert_ok(render_into(&picture, scene, (limn_render_desc){.camera = &facing}));
        assert_color(&picture, 0, (limn_vec3){expected, expected, expected});
    }
    assert_int_equal(decode_count, 1);
    free_picture(&picture);
    free_shape(&backdrop);
    free_scene(scene);
}

TEST(a_texture_is_decoded_once_and_only_when_needed) {
    check_lazy_texture(100, NULL, linear_from_code(100));
}

TEST(a_texture_that_does_not_decode_is_left_out_with_a_warning) {
    Warnings warnings = {0};
    check_lazy_texture(0, &warnings, 1);
    assert_int_equal(warnings.count, 1);
    assert_true(strstr(warnings.latest, "lazy") && strstr(warnings.latest, "it is blank"));
}

int run_texture_tests(void) {
    const struct CMUnitTest textures[] = {
        cmocka_unit_test(sampling_matches_the_reference),
        cmocka_unit_test(every_8_bit_value_survives_the_texture_shader),
        cmocka_unit_test(mips_average_in_linear_light),
        cmocka_unit_test(vertex_colors_multiply_color_and_alpha),
        cmocka_unit_test(a_mask_keeps_the_pixels_whose_alpha_reaches_the_cutoff),
        cmocka_unit_test(cutouts_keep_their_coverage_and_color_at_any_distance),
        cmocka_unit_test(a_texture_is_decoded_once_and_only_when_needed),
        cmocka_unit_test(a_texture_that_does_not_decode_is_left_out_with_a_warning),
    };
    return cmocka_run_group_tests(textures, NULL, NULL);
}
