// Pearson's chi-square test of each sampler of directions against its density.
#include "samplers.h"
#include "tracing.h"

// The bins divide the angles from and around +Z evenly. Each is integrated over a jittered grid.
enum { SIDE = 12, BINS = SIDE * SIDE, STEPS = SAMPLER_LANES, SAMPLES = 1000 * SAMPLER_LANES };

static int bin_of(const Directions *directions, int lane) {
    double x = directions->xyz[0][lane], y = directions->xyz[1][lane];
    double down = atan2(hypot(x, y), directions->xyz[2][lane]) / M_PI,
           around = atan2(-y, -x) / (2 * M_PI) + 0.5;
    return (int)fmin(down * SIDE, SIDE - 1) * SIDE + (int)fmin(around * SIDE, SIDE - 1);
}

static double expected_count(DirectionSampler *sampler, Random *random, int bin) {
    const double step = M_PI / (SIDE * STEPS);
    int row = bin / SIDE, column = bin % SIDE;
    double sum = 0;
    for (int i = 0; i < STEPS; i++) {
        Directions directions;
        double sines[STEPS];
        for (int lane = 0; lane < STEPS; lane++) {
            double down = step * (row * STEPS + i + random_between(random, 0, 1));
            double around = 2 * step * (column * STEPS + lane + random_between(random, 0, 1));
            sines[lane] = sin(down);
            directions.xyz[0][lane] = (float)(sines[lane] * cos(around));
            directions.xyz[1][lane] = (float)(sines[lane] * sin(around));
            directions.xyz[2][lane] = (float)cos(down);
        }
        find_pdfs(sampler, &directions);
        for (int lane = 0; lane < STEPS; lane++) sum += directions.pdfs[lane] * sines[lane];
    }
    return sum * 2 * step * step * SAMPLES;
}

// Returns how many samples state another density than their directions are found to have.
static int count_samples(DirectionSampler *sampler, Random *random, int counts[BINS]) {
    int misstated = 0;
    for (int done = 0; done < SAMPLES; done += SAMPLER_LANES) {
        uint32_t numbers[4][SAMPLER_LANES];
        for (int i = 0; i < 4 * SAMPLER_LANES; i++) numbers[i % 4][i / 4] = random_bits(random);
        Directions sampled;
        sample_directions(sampler, numbers, &sampled);
        Directions found = sampled;
        find_pdfs(sampler, &found);
        for (int lane = 0; lane < SAMPLER_LANES; lane++) {
            if (sampled.pdfs[lane] == 0) continue;
            counts[bin_of(&sampled, lane)]++;
            misstated += !(fabsf(found.pdfs[lane] / sampled.pdfs[lane] - 1) < 0.01f);
        }
    }
    return misstated;
}

static void check_sampler(const char *name, SamplerDesc desc) {
    DirectionSampler *sampler = start_sampler(&desc);
    assert_that(sampler, "%s cannot be sampled", name);
    Random random = {11};
    int counts[BINS] = {0}, misstated = count_samples(sampler, &random, counts), terms = 0;
    double chi_square = 0, expected = 0, observed = 0;
    for (int bin = 0; bin < BINS; bin++) { // sparse bins are pooled with the next
        expected += expected_count(sampler, &random, bin);
        observed += counts[bin];
        if (expected < 20 && bin < BINS - 1) continue;
        chi_square += pow(observed - expected, 2) / fmax(expected, 20);
        terms++;
        expected = observed = 0;
    }
    stop_sampler(sampler);
    // Wilson and Hilferty's approximation to the value that one run in 30,000 would exceed.
    double variance = 2.0 / (9 * terms), limit = terms * pow(1 - variance + 4 * sqrt(variance), 3);
    assert_that(terms >= 10 && chi_square < limit, "%s: chi-square is %g over %d bins", name,
                chi_square, terms);
    // Rounding may carry a direction over the edge of a light or a texel.
    assert_that(misstated <= 4, "%s: %d samples misstate their density", name, misstated);
}

static void check_bsdf(const char *name, limn_material_desc material, float eta) {
    limn_scene *scene = new_dark_scene();
    SamplerDesc desc = {SAMPLER_BSDF, scene, add_material(scene, material), .eta = eta};
    for (int degrees = 25; degrees < 90; degrees += 50) {
        limn_vec3 tilt = leaning(degrees);
        desc.to_eye = (limn_vec3){0.6 * tilt.x, -0.8 * tilt.x, tilt.y};
        check_sampler(name, desc);
    }
    free_scene(scene);
}

TEST(reflecting_lobes) {
    check_bsdf("Lambertian", limn_diffuse_material(grey(0.5)), 1);
    limn_material_desc material = limn_default_material();
    check_bsdf("dielectric", material, 1);
    material.metallic = 1;
    check_bsdf("metal", material, 1);
    material.clearcoat = 1;
    material.clearcoat_roughness = 0.4f;
    material.sheen_color = grey(0.8);
    material.sheen_roughness = 0.5f;
    check_bsdf("metal under sheen and a coat", material, 1);
    material.clearcoat_roughness = 0;
    check_bsdf("metal under a smooth coat", material, 1);
}

TEST(transmitting_lobes) {
    limn_material_desc material = limn_glass_material(1.5f);
    material.roughness = 0.7f;
    check_bsdf("into glass", material, 1.5f);
    check_bsdf("out of glass", material, 1 / 1.5f);
    material.transmission = 0.6f;
    material.metallic = 0.2f;
    check_bsdf("partly glass", material, 1.5f);
    material.solid = false;
    check_bsdf("a sheet", material, 1);
}

TEST(a_sky_image) {
    enum { WIDTH = 9, HEIGHT = 5 };
    Random random = {12};
    float texels[WIDTH * HEIGHT][4] = {{0}};
    for (int i = 0; i < WIDTH * HEIGHT; i++) texels[i][i % 3] = (float)random_below(&random, 4);
    texels[WIDTH][0] = 30; // at the seam
    limn_scene *scene = new_dark_scene();
    assert_ok(limn_set_up_axis(scene, LIMN_AXIS_POSITIVE_Z));
    set_sky_image(scene, texels, WIDTH, HEIGHT);
    check_sampler("a sky", (SamplerDesc){.kind = SAMPLER_SKY, .scene = scene});
    free_scene(scene);
}

static void check_local_lights(const char *name, limn_scene *scene) {
    check_sampler(name, (SamplerDesc){.kind = SAMPLER_LOCAL_LIGHTS, .scene = scene});
}

TEST(triangles_and_ellipsoids) {
    limn_scene *scene = new_dark_scene();
    limn_instance panel = add_panel(scene, (Panel){{0.2, 0.6, 0.5}, {{2, 0.1, 0}, {0.3, -0.2, 1}}},
                                    glowing_material(grey(1)));
    check_local_lights("triangles", scene);
    limn_transform stretched = limn_compose(limn_rotation((limn_vec3){1, 1, 1}, 20),
                                            limn_scaling((limn_vec3){-1.5, 0.7, 1}));
    add_sphere(scene, limn_compose(limn_translation((limn_vec3){0, -1.2, 0.6}), stretched),
               glowing_material(grey(0.5)));
    check_local_lights("triangles and an ellipsoid", scene);
    assert_ok(limn_remove_instance(scene, panel));
    check_local_lights("an ellipsoid", scene);
    free_scene(scene);
}

TEST(a_light_tree) {
    Random random = {13};
    Shape dome = make_ball(&random, 6, 0.05);
    uint32_t *choices = allocate_zeroed(dome.triangle_count, sizeof *choices);
    limn_scene *scene = new_dark_scene();
    limn_material materials[3];
    for (int i = 0; i < COUNT(materials); i++)
        materials[i] = add_material(scene, glowing_material(grey(i + 1)));
    for (int i = 0; i < dome.triangle_count; i++) { // turned to face inwards
        uint32_t first = dome.indices[i][0];
        dome.indices[i][0] = dome.indices[i][1];
        dome.indices[i][1] = first;
        choices[i] = (uint32_t)random_below(&random, COUNT(materials));
    }
    limn_mesh_desc desc = describe_shape(&dome);
    desc.material_count = COUNT(materials);
    desc.materials = materials;
    desc.face_materials = choices;
    show_mesh(scene, desc, (limn_material){0});
    check_local_lights("a dome of lights", scene);
    free(choices);
    free_shape(&dome);
    free_scene(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reflecting_lobes), cmocka_unit_test(transmitting_lobes),
        cmocka_unit_test(a_sky_image),      cmocka_unit_test(triangles_and_ellipsoids),
        cmocka_unit_test(a_light_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
