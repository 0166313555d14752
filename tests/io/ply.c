#include "fixture.h"

#define ASCII "ply\nformat ascii 1.0\n"
#define VERTICES "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
#define FACES(count) "element face " #count "\nproperty list uchar int vertex_indices\n"
#define EDGES "element edge 1\nproperty int vertex1\nproperty int vertex2\n"
#define COLORS(type) "property " #type " red\nproperty " #type " green\nproperty " #type " blue\n"
#define SQUARE "end_header\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n"

static void load_ply(const char *text) {
    write_text("model.ply", text);
    load("model.ply");
}

static void put_ply_value(FILE *file, const void *value, size_t size, bool big_endian) {
    for (size_t i = 0; i < size; i++)
        fputc(((const uint8_t *)value)[big_endian ? size - 1 - i : i], file);
}

// One face, which comes before its vertices, with every width of value.
void write_binary_ply(const char *path, bool big_endian) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fprintf(file,
            "ply\r\nformat binary_%s_endian 1.0\r\nelement face 1\r\n"
            "property list uint16 uint32 vertex_index\r\nelement vertex 3\r\nproperty double x\r\n"
            "property char flags\r\nproperty float32 y\r\nproperty short z\r\nend_header\r\n",
            big_endian ? "big" : "little");
    put_ply_value(file, &(uint16_t){3}, 2, big_endian);
    for (uint32_t i = 0; i < 3; i++) put_ply_value(file, &i, 4, big_endian);
    for (int i = 0; i < 3; i++) {
        put_ply_value(file, &(double){9e7 + 0.25 * i}, 8, big_endian);
        fputc('\n', file);
        put_ply_value(file, &(float){1.5f * (float)(i * i)}, 4, big_endian);
        put_ply_value(file, &(int16_t){-300}, 2, big_endian);
    }
    fclose(file);
}

TEST(ply_binary_is_driven_by_its_header) {
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        write_binary_ply("upload", big_endian);
        load("upload");
        assert_vec3(corner_of(NULL, 1).position, 90000000.25, 1.5, -300);
        assert_vec3(corner_of(NULL, 1).normal, 0, 0, 1);
    }
}

TEST(ply_skips_what_it_does_not_know) {
    load_ply(ASCII
             "Made by a tool\nelement nothing 99999999999\nelement edge 1\n"
             "property list uchar int ends\n" VERTICES FACES(
                 2) "property float quality\n"
                    "end_header\n2 0 1\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n2 0 1 nan\n4 0 1 3 2 0.5");
    assert_int_equal(mesh_of("model").triangle_count, 2);
    assert_int_equal(mesh_of("model").source_faces[1], 1);
    assert_int_equal(warning_count, 0);
}

TEST(ply_vertices_carry_normals_uvs_and_colors) {
    const char *text = ASCII "comment TextureFile my leaf.png\n" VERTICES COLORS(
        uchar) "property float nx\nproperty float ny\nproperty float nz\nproperty float s\n"
               "property float t\n" FACES(1) "end_header\n0 0 0 255 128 0 1 0 0 .5 .25\n"
                                             "1 0 0 0 0 0 0 0 1 0 0\n0 1 0 0 0 0 0 0 1 0 0\n1 1 0 "
                                             "0 0 0 0 0 1 0 0\n3 0 1 2\n";
    load_ply(text);
    assert_warned("my leaf.png");
    assert_near(corner_of(NULL, 0).color[1], 0.2158605);
    assert_vec3(corner_of(NULL, 0).normal, 1, 0, 0);

    write_pixel("my leaf.png", 0x102030ff);
    load_ply(text);
    assert_int_equal(first_texel(material_of(NULL, 0).base_color_map), 0x102030ff);
    assert_rgb(material_of(NULL, 0).base_color, 1, 1, 1);
    assert_near(corner_of(NULL, 0).uv[1], 0.75);
    assert_null(mesh_of(NULL).colors);
}

TEST(ply_faces_carry_uvs_and_textures) {
    write_pixel("a.png", 0x102030ff);
    write_pixel("b.png", 0x405060ff);
    load_ply(ASCII "comment TextureFile a.png\ncomment TextureFile b.png\n" VERTICES FACES(
        2) "property list uchar float texcoord\nproperty int texnumber\n" SQUARE
           "3 0 1 2 6 0 0 .25 0 0 1 0\n3 1 3 2 6 .5 0 1 1 0 1 1\n");
    assert_near(corner_of(NULL, 1).uv[0], 0.25);
    assert_near(corner_of(NULL, 3).uv[0], 0.5);
    assert_int_equal(first_texel(material_of(NULL, 1).base_color_map), 0x405060ff);
}

TEST(ply_faces_carry_colors) {
    const char *texts[] = {
        ASCII VERTICES FACES(2) COLORS(uchar) SQUARE "3 0 1 2 255 0 0\n3 1 3 2 0 0 255\n",
        ASCII VERTICES FACES(2) COLORS(float) SQUARE "3 0 1 2 1 0 0\n3 1 3 2 0 0 1\n",
    };
    for (size_t i = 0; i < LM_COUNT(texts); i++) {
        load_ply(texts[i]);
        assert_near(corner_of(NULL, 1).color[0], 1);
        assert_near(corner_of(NULL, 3).color[0], 0);
        assert_near(corner_of(NULL, 3).color[2], 1);
        assert_vec3(corner_of(NULL, 4).position, 1, 1, 0);
    }
}

TEST(ply_strips_restart_and_keep_their_winding) {
    load_ply(ASCII VERTICES "element tristrips 1\nproperty list int int vertex_indices\n" SQUARE
                            "9 0 1 2 3 -1 0 1 2 2\n");
    assert_int_equal(mesh_of(NULL).triangle_count, 3);
    for (size_t i = 0; i < 9; i++) assert_vec3(corner_of(NULL, i).normal, 0, 0, 1);
}

TEST(ply_errors_name_the_place_and_the_cause) {
    const char *const cases[][2] = {
        {"plywood", "line 1: a PLY file begins"},
        {ASCII VERTICES, "line 6: 'end_header' is missing"},
        {"ply\nformat zip\nend_header\n", "line 2: the format is not"},
        {ASCII "property float x\nend_header\n", "line 3: a property comes before"},
        {ASCII VERTICES "property half w\n" SQUARE, "line 7: the property has an unknown type"},
        {ASCII VERTICES FACES(4000000000) SQUARE, "line 7: the header claims 4000000000 of 'face'"},
        {ASCII VERTICES FACES(1) SQUARE "3 0 1 4\n", "line 14: face 0: vertex 4 is out of range"},
        {ASCII VERTICES FACES(1) SQUARE "3 0 1 x\n", "line 14: face 0: 'x' is not a number"},
        {ASCII VERTICES FACES(1) SQUARE "200 0 1 2\n", "a list of 200 values does not fit"},
        {ASCII VERTICES EDGES SQUARE "0 4\n", "edge 0: vertex 4 is out of range"},
        {ASCII VERTICES FACES(2) SQUARE "3 0 1 2\n", "face 1: the data is cut short"},
    };
    for (size_t i = 0; i < LM_COUNT(cases); i++) {
        write_text("bad.ply", cases[i][0]);
        assert_load_fails("bad.ply", LIMN_ERROR_FORMAT, cases[i][1]);
    }
}

#define NORMALS "property float nx\nproperty float ny\nproperty float nz\n"

TEST(ply_without_faces_is_a_point_cloud) {
    write_text(
        "a.ply",
        ASCII VERTICES NORMALS COLORS(uchar) FACES(
            0) "end_header\n"
               "0 0 0 0 0 1 0 0 0\n1 0 0 0 0 1 0 0 0\n0 1 0 0 0 1 0 0 0\n1 1 2 1 0 0 255 128 0\n");
    load("a.ply");
    assert_int_equal(scene_info().points, 4);
    assert_vec3(corner_of("a", 3).position, 1, 1, 2);
    assert_vec3(corner_of("a", 3).normal, 1, 0, 0);
    assert_near(corner_of("a", 3).color[1], 0.215861);
    assert_rgb(material_of("a", 0).base_color, 1, 1, 1);
    assert_near(material_of("a", 0).point_size, 6);

    FILE *file = fopen("dense.ply", "w");
    fputs(ASCII "element vertex 111111\nproperty int x\nproperty int y\nproperty int z\n" NORMALS
                "property float f_dc_0\nproperty float f_dc_1\nproperty float f_dc_2\nend_header\n",
          file);
    for (int i = 0; i < 111111; i++) fprintf(file, "%d 0 0 0 0 0 0 9 -9\n", i);
    fclose(file);
    load("dense.ply");
    assert_near(material_of(NULL, 0).point_size, 3);
    assert_null(mesh_of(NULL).normals);
    Corner splat = corner_of(NULL, 0);
    assert_true(is_near(splat.color[0], 0.214041) && splat.color[1] == 1 && splat.color[2] == 0);
}

TEST(ply_edges_are_lines) {
    write_text("a.ply", ASCII VERTICES EDGES COLORS(uchar) SQUARE "3 1 0 255 0\n");
    load("a.ply");
    assert_true(scene_info().lines == 1 && scene_info().points == 0);
    assert_vec3(corner_of(NULL, 0).position, 1, 1, 0);
    assert_true(corner_of(NULL, 1).color[0] == 0 && corner_of(NULL, 1).color[1] == 1);
    write_text("a.ply", ASCII VERTICES EDGES FACES(1) SQUARE "3 1\n3 0 1 2\n");
    load("a.ply");
    assert_true(scene_info().lines == 1 && scene_info().triangles == 1);
}

int run_ply_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(ply_binary_is_driven_by_its_header),
        CASE(ply_skips_what_it_does_not_know),
        CASE(ply_vertices_carry_normals_uvs_and_colors),
        CASE(ply_faces_carry_uvs_and_textures),
        CASE(ply_faces_carry_colors),
        CASE(ply_strips_restart_and_keep_their_winding),
        CASE(ply_errors_name_the_place_and_the_cause),
        CASE(ply_without_faces_is_a_point_cloud),
        CASE(ply_edges_are_lines),
    };
    return cmocka_run_group_tests_name("ply", tests, NULL, NULL);
}
