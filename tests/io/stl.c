#include "fixture.h"

#define FACET(vertices) "facet normal 0 0 0\n outer loop\n" vertices " endloop\nendfacet\n"
#define TRIANGLE FACET("vertex 0 0 0\nvertex 1 0 0\nvertex 0 2 3\n")

// Facet i is (i, 0, 0), (i + 1, 0, 0), (0, 2, 3). The first two may have attributes.
void write_binary_stl(const char *path, const char *header, uint32_t claimed, size_t count,
                      const uint16_t attributes[2]) {
    uint8_t *bytes = calloc(84 + 50 * count, 1);
    snprintf((char *)bytes, 80, "%s", header);
    memcpy(bytes + 80, &claimed, sizeof claimed);
    for (size_t i = 0; i < count; i++) {
        float values[4][3] = {{0}, {(float)i, 0, 0}, {(float)i + 1, 0, 0}, {0, 2, 3}};
        memcpy(bytes + 84 + 50 * i, values, sizeof values);
        if (attributes && i < 2) memcpy(bytes + 132 + 50 * i, &attributes[i], 2);
    }
    write_bytes(path, bytes, 84 + 50 * count);
    free(bytes);
}

static limn_color facet_color(size_t facet) {
    Corner corner = corner_of(NULL, 3 * facet);
    return (limn_color){corner.color[0], corner.color[1], corner.color[2]};
}

TEST(stl_text_may_hold_several_solids) {
    write_text("part.STL", "\xef\xbb\xbfsolid a\r\n" TRIANGLE "endsolid a\r\nSOLID\n" FACET(
                               "VERTEX 0 0 0\n\tvertex +1. 0 0\r\nvertex 0 -5E-1 0\n") "endsolid");
    load("part.STL");
    assert_int_equal(mesh_of("part").triangle_count, 2);
    assert_int_equal(mesh_of("part").vertex_count, 4);
    assert_vec3(corner_of(NULL, 2).position, 0, 2, 3);
    assert_vec3(corner_of(NULL, 5).position, 0, -0.5, 0);
    assert_true(material_of(NULL, 0).two_sided);
    assert_int_equal(warning_count, 0);
}

TEST(stl_text_is_recentred_and_read_across_chunks) {
    FILE *file = fopen("far.stl", "w");
    assert_non_null(file);
    fputs("solid\n", file);
    for (int i = 0; i < 8000; i++)
        fprintf(file, FACET("vertex 90000000.25 0 0\nvertex 90000001 0 0\nvertex 9e7 %d 0\n"), i);
    fclose(file);
    load("far.stl");
    assert_vec3(corner_of(NULL, 3 * 7999).position, 90000000.25, 0, 0);
    assert_vec3(corner_of(NULL, 3 * 7999 + 2).position, 9e7, 7999, 0);
}

TEST(stl_binary_may_begin_with_anything) {
    const char *headers[] = {"solid part\nfacet", "{", "v 1 2 3", "ply"};
    for (size_t i = 0; i < LM_COUNT(headers); i++) {
        write_binary_stl("upload", headers[i], 2, 2, (uint16_t[]){0x2020, 7});
        load("upload");
        assert_int_equal(mesh_of(NULL).vertex_count, 4);
        assert_null(mesh_of(NULL).colors);
        assert_vec3(corner_of(NULL, 4).position, 2, 0, 0);
    }
    write_binary_stl("long.stl", "solid", 1, 2, NULL);
    load("long.stl");
    assert_warned("is ignored");
}

TEST(stl_binary_is_welded_across_runs) {
    enum { COUNT = 530000 };
    write_binary_stl("large.stl", "", COUNT, COUNT, NULL);
    load("large.stl");
    assert_in_range(mesh_of(NULL).vertex_count, COUNT, COUNT + 100);
    for (size_t i = 0; i < COUNT; i += 1009)
        assert_vec3(corner_of(NULL, 3 * i + 1).position, (double)i + 1, 0, 0);
}

TEST(stl_colors_follow_either_convention) {
    write_binary_stl("a.stl", "", 2, 2, (uint16_t[]){0x801f, 0});
    load("a.stl");
    assert_rgb(facet_color(0), 0, 0, 1);
    assert_near(facet_color(1).g, limn_default_material().base_color.g);

    write_binary_stl("a.stl", "COLOR=\xff\xff", 2, 2, (uint16_t[]){0x001f, 0x8000});
    load("a.stl");
    assert_rgb(facet_color(0), 1, 0, 0);
    assert_rgb(facet_color(1), 1, 1, 0);
    assert_rgb(material_of(NULL, 0).base_color, 1, 1, 1);

    write_binary_stl("a.stl", "COLOR=\xff\xff", 2, 2, NULL);
    load("a.stl");
    assert_null(mesh_of(NULL).colors);
    assert_rgb(material_of(NULL, 0).base_color, 1, 1, 0);
}

TEST(the_first_file_gives_the_up_axis_and_later_ones_are_turned) {
    write_text("z.stl", "solid\n" TRIANGLE);
    write_text("other.stl", "solid\n" TRIANGLE);
    write_text("y.obj", "v 0 0 0\nv 1 0 0\nv 0 2 3\nf 1 2 3\n");
    load("z.stl");
    assert_int_equal(limn_load(scene, "y.obj", NULL), LIMN_OK);
    assert_int_equal(limn_load(scene, "other.stl", NULL), LIMN_OK);
    assert_int_equal(limn_get_up_axis(scene), LIMN_AXIS_POSITIVE_Z);
    assert_vec3(corner_of("z", 2).position, 0, 2, 3);
    assert_vec3(corner_of("other", 2).position, 0, 2, 3);
    assert_vec3(corner_of("y", 2).position, 0, -3, 2);

    load("y.obj");
    limn_load_desc raised = {.transform = limn_translation((Vec3){0, 10, 0})};
    assert_int_equal(limn_load(scene, "z.stl", &raised), LIMN_OK);
    assert_int_equal(limn_get_up_axis(scene), LIMN_AXIS_POSITIVE_Y);
    assert_vec3(corner_of("z", 2).position, 0, 13, -2);
}

TEST(stl_errors_name_the_place_and_the_cause) {
    const char *const cases[][2] = {
        {"solid\n" FACET("vertex 0 0\n"), "line 4: a vertex needs three numbers"},
        {"solid\n" FACET("vertex 0 0 0\n"), "line 5: a facet needs three vertices"},
        {"solid\nfacet\nvertex 0 0 0\n", "line 3: the file is cut short"},
        {"solid\nvortex\n", "line 2: not an STL statement"},
        {"", "byte 0: the STL header is cut short"},
    };
    for (size_t i = 0; i < LM_COUNT(cases); i++) {
        write_text("bad.stl", cases[i][0]);
        assert_load_fails("bad.stl", LIMN_ERROR_FORMAT, cases[i][1]);
    }
    write_binary_stl("bad.stl", "solid", UINT32_MAX, 2, NULL);
    assert_load_fails("bad.stl", LIMN_ERROR_FORMAT, "4294967295 facets, but the file holds 2");
    assert_int_equal(limn_get_up_axis(scene), LIMN_AXIS_POSITIVE_Y);
}

int run_stl_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(stl_text_may_hold_several_solids),
        CASE(stl_text_is_recentred_and_read_across_chunks),
        CASE(stl_binary_may_begin_with_anything),
        CASE(stl_binary_is_welded_across_runs),
        CASE(stl_colors_follow_either_convention),
        CASE(the_first_file_gives_the_up_axis_and_later_ones_are_turned),
        CASE(stl_errors_name_the_place_and_the_cause),
    };
    return cmocka_run_group_tests_name("stl", tests, NULL, NULL);
}
