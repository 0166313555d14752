#include "fixture.h"

#define CUBE_VERTICES "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n"
#define CUBE_FACES "f 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n"
// Two triangles that meet at 28 degrees along the Y axis, and face +Z on average.
#define ROOF_VERTICES "v 0 0 0\nv 0 1 0\nv -4 0 -1\nv 4 0 -1\n"

TEST(untidy_text_reads_as_the_clean_file) {
    const char *texts[] = {
        "v 0.5 0.001 1\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
        "\xef\xbb\xbfv .5 1e-3 +1\r\nv 1 0 0\r\nv 0 1 0\r\nf 1 2 3",
        "v .5 1e-3 1\rv 1 0 0\rv 0 1 0\rf 1 2 3\r",
        "\t v\t0.5 \t0.001  1. # top\n\n  \nv 1 0 0#right\nv 0 1 0 1\nf 1 2 3# face\n",
        "v 0.5 \\\n0.001 \\\r\n 1\n# from C:\\models\\\nv 1 0 0\nv 0 1 0\nf 1\\\n2 \\ \n3\n",
        "V 0.5 0.001 1\nV 1 0 0\nV 0 1 0\nF 1 2 3\n\x1a",
        "f 1 2 3\nv 0.5 0.001 1\nv 1 0 0\nv 0 1 0\n",
    };
    for (size_t i = 0; i < LM_COUNT(texts); i++) {
        load_obj(texts[i]);
        assert_int_equal(warning_count, 0);
        assert_int_equal(scene_info().triangles, 1);
        assert_vec3(corner_of("model", 0).position, 0.5, 0.001, 1);
        assert_vec3(corner_of("model", 1).position, 1, 0, 0);
        assert_vec3(corner_of("model", 2).position, 0, 1, 0);
    }
}

TEST(corner_forms_mix_and_count_back_from_their_line) {
    load_obj(TRIANGLE_VERTICES "vt 0.25 0.125\nvn 2 0 0\nf -3/-1/-1 -2//-1 -1/-1\n"
                               "v 0 0 5\nvt 1 1\nvn 0 1 0\nf -1/-1/-1 -4/-2/-2 2\n");
    assert_near(corner_of(NULL, 0).uv[0], 0.25);
    assert_near(corner_of(NULL, 0).uv[1], 0.875);
    assert_vec3(corner_of(NULL, 1).normal, 1, 0, 0);
    assert_vec3(corner_of(NULL, 2).position, 0, 1, 0);
    assert_vec3(corner_of(NULL, 2).normal, 0, 0, 1);
    assert_vec3(corner_of(NULL, 3).position, 0, 0, 5);
    assert_vec3(corner_of(NULL, 3).normal, 0, 1, 0);
    assert_near(corner_of(NULL, 3).uv[1], 0);
    assert_vec3(corner_of(NULL, 4).normal, 1, 0, 0);
}

TEST(without_groups_creases_stay_sharp) {
    load_obj(CUBE_VERTICES CUBE_FACES);
    assert_int_equal(mesh_of(NULL).vertex_count, 24);
    for (size_t i = 0; i < 6; i++) assert_vec3(corner_of(NULL, i).normal, 0, 0, -1);
    load_obj(ROOF_VERTICES "f 1 2 3\nf 2 1 4\n");
    assert_int_equal(mesh_of(NULL).vertex_count, 4);
    assert_vec3(corner_of(NULL, 0).normal, 0, 0, 1);
}

TEST(smoothing_groups_are_honoured) {
    load_obj(CUBE_VERTICES "s 1\n" CUBE_FACES);
    assert_int_equal(mesh_of(NULL).vertex_count, 8);
    for (size_t i = 0; i < 36; i++) {
        Corner corner = corner_of(NULL, i);
        Vec3 outward = vec3_normalize(vec3_sub(corner.position, (Vec3){0.5, 0.5, 0.5}));
        assert_near(vec3_dot(corner.normal, outward), 1);
    }
    load_obj(ROOF_VERTICES "s 1\nf 1 2 3\ns 2\nf 2 1 4\n");
    assert_vec3(corner_of(NULL, 0).normal, -1 / sqrt(17), 0, 4 / sqrt(17));
    load_obj(ROOF_VERTICES "s off\nf 1 2 3\nf 2 1 4\n");
    assert_vec3(corner_of(NULL, 0).normal, 0, 0, 0);
    load_obj(ROOF_VERTICES "s 1\ng left\nf 1 2 3\ng right\nf 2 1 4\n");
    assert_vec3(corner_of("right", 0).normal, 0, 0, 1);
}

TEST(back_to_back_faces_keep_their_own_normals) {
    load_obj(TRIANGLE_VERTICES "s 1\nf 1 2 3\nf 3 2 1\n");
    assert_vec3(corner_of(NULL, 0).normal, 0, 0, 1);
    assert_vec3(corner_of(NULL, 3).normal, 0, 0, -1);
    assert_true(material_of(NULL, 0).two_sided);
}

TEST(vertex_colours_are_srgb) {
    const char *texts[] = {
        "v 0 0 0 1 0.4 0\nv 1 0 0 0 0 1\nv 0 1 0\nf 1 2 3\n",
        "v 0 0 0 255 102 0\nv 1 0 0 0 0 255\nv 0 1 0\nf 1 2 3\n",
        TRIANGLE_VERTICES "#MRGB ffff6600ff0000ff\nf 1 2 3\n",
    };
    for (size_t i = 0; i < LM_COUNT(texts); i++) {
        load_obj(texts[i]);
        assert_near(corner_of(NULL, 0).color[0], 1);
        assert_near(corner_of(NULL, 0).color[1], 0.132868);
        assert_near(corner_of(NULL, 1).color[2], 1);
        assert_near(corner_of(NULL, 2).color[1], 1);
        assert_rgb(material_of(NULL, 0).base_color, 1, 1, 1);
    }
}

TEST(objects_and_groups_are_named_instances) {
    load_obj(CUBE_VERTICES "f 1 2 3\no lone cube\ng default\nf 1 2 3 4\no car\ng wheel\nusemtl a\n"
                           "f 1 2 6\ng body\nf 5 6 7\ng wheel\nusemtl b\nf 2 3 7 6\ng empty\n");
    assert_int_equal(scene_info().instances, 4);
    assert_int_equal(mesh_of("model").triangle_count, 1);
    assert_int_equal(mesh_of("lone cube").vertex_count, 4);
    assert_int_equal(mesh_of("body").source_faces[0], 3);
    limn_mesh_desc wheel = mesh_of("wheel");
    assert_int_equal(wheel.triangle_count, 3);
    assert_memory_equal(wheel.source_faces, ((uint32_t[]){2, 4, 4}), 3 * sizeof(uint32_t));
    assert_string_equal(material_of("wheel", 0).name, "a");
    assert_string_equal(material_of("wheel", 2).name, "b");
}

TEST(far_coordinates_keep_their_precision) {
    load_obj("v 5000000.001 7000000 0\nv 5000001 7000000 0\nv 5000000 7000001.003 0\n"
             "v 5000009 7000000 4\no a\nf 1 2 3\no b\nf 1 2 3\nf 1 2 4\n");
    assert_vec3(corner_of("a", 0).position, 5000000.001, 7000000, 0);
    assert_vec3(corner_of("a", 2).position, 5000000, 7000001.003, 0);
    limn_instance_desc a = instance_named("a"), b = instance_named("b");
    assert_memory_equal(&a.transform, &b.transform, sizeof a.transform);

    load_obj(TRIANGLE_VERTICES "v 9000000.001 0 0\nv 9000001 0 0\nv 9000000 1 0\n"
                               "o near\nf 1 2 3\no far\nf 4 5 6\n");
    assert_vec3(corner_of("far", 0).position, 9000000.001, 0, 0);

    load_obj(TRIANGLE_VERTICES "v 1e9 0 0\nf 1 2 3\n");
    assert_true(instance_named(NULL).transform.m[12] == 0);
}

TEST(a_load_takes_a_transform_and_a_format) {
    write_text("model.txt", TRIANGLE_VERTICES "f 1 2 3\n");
    limn_load_desc desc = {.transform = limn_translation((Vec3){0, 0, 3})};
    assert_int_equal(limn_load(scene, "model.txt", &desc), LIMN_OK);
    assert_vec3(corner_of("model", 1).position, 1, 0, 3);
    desc.format = "gltf";
    assert_int_equal(limn_load(scene, "model.txt", &desc), LIMN_ERROR_FORMAT);
    desc.format = "max";
    assert_int_equal(limn_load(scene, "model.txt", &desc), LIMN_ERROR_ARGUMENT);
    assert_int_equal(scene_info().instances, 1);
}

// Long enough for many chunks, with statements, continued lines and negative indices across them.
TEST(a_long_file_reads_like_a_short_one) {
    enum { QUADS = 20000 };
    FILE *file = fopen("long.obj", "w");
    fputs("v 0 0 0\nv 0 1 0\n", file);
    for (int i = 1; i <= QUADS; i++)
        fprintf(file, "v %d 0 0\nv %d \\\r\n1 \\\r\n0%s\nusemtl m%d\nf -4 \\\n-2 \\\n-1 -3\n", i, i,
                i == QUADS ? " 0 0 0" : "", i / 7000);
    fclose(file);
    load("long.obj");
    limn_mesh_desc mesh = mesh_of(NULL);
    assert_int_equal(mesh.vertex_count, 2 * QUADS + 2);
    assert_int_equal(mesh.triangle_count, 2 * QUADS);
    for (uint32_t i = 0; i < 2 * QUADS; i++) {
        uint32_t quad = i / 2;
        assert_int_equal(mesh.source_faces[i], quad);
        assert_int_equal(mesh.face_materials[i], (quad + 1) / 7000);
        assert_vec3(corner_of(NULL, 3 * (size_t)i).position, quad, 0, 0);
        assert_near(corner_of(NULL, 3 * (size_t)i).color[0], 1);
    }
    file = fopen("long.obj", "a");
    fputs("f 1 2 x\n", file);
    fclose(file);
    assert_load_fails("long.obj", LIMN_ERROR_FORMAT, "line 160003: ");
}

TEST(what_cannot_be_drawn_is_warned_of) {
    load_obj(TRIANGLE_VERTICES "curv 0 1 1 2\nend\nf 1 2\nfoo\nf 1/1 2/1 3/1\n");
    assert_warned("line 4: free-form");
    assert_warned("line 6: faces with fewer");
    assert_warned("line 7: unknown");
    assert_warned("line 8: faces refer to");
    assert_int_equal(warning_count, 4);
    assert_int_equal(mesh_of(NULL).source_faces[0], 1);

    load_obj(TRIANGLE_VERTICES "v nan inf 1e99\nf 1 2 3\nf 1 2 4\nf 1 2 4 3 1 2\n");
    assert_vec3(corner_of(NULL, 0).normal, 0, 0, 1);
    assert_vec3(scene_info().high, 1, 1, 0);
    load_obj("");
    assert_warned("no triangles");
}

TEST(obj_errors_name_the_line_and_the_cause) {
    const char *cases[][2] = {
        {TRIANGLE_VERTICES "f 1 2 4\n", "line 4: vertex index out of range: '4'"},
        {TRIANGLE_VERTICES "l 1 2 4\n", "line 4: vertex index out of range: '4'"},
        {"v 0 0 0\np -2\nv 1 1 1\n", "line 2: vertex index out of range: '-2'"},
        {TRIANGLE_VERTICES "l 1 2x\n", "line 4: expected a vertex index: '2x'"},
        {TRIANGLE_VERTICES "f 0 1 2\n", "line 4: vertex index out of range: '0'"},
        {"f -1 -2 -3\n" TRIANGLE_VERTICES, "line 1: vertex index out of range"},
        {TRIANGLE_VERTICES "f 1 2 4294967297\n", "line 4: vertex index out of range"},
        {TRIANGLE_VERTICES "f 1 2 99999999999999999999999\n", "line 4: expected a corner"},
        {TRIANGLE_VERTICES "vn 0 0 1\nf 1//1 2//2 3//1\n", "line 5: normal index out of range"},
        {TRIANGLE_VERTICES "f 1 2 3.5\n", "line 4: expected a corner"},
        {"v 0 0 0\r\nv 1,5 0 0\r\n", "line 2: expected a number: '1,5'"},
        {"v 0 0\n", "line 1: too few numbers"},
        {"\n<!DOCTYPE html>\n", "line 2: not an OBJ statement: '<!DOCTYPE'"},
        {"\xff\xfev", "UTF-16"},
    };
    for (size_t i = 0; i < LM_COUNT(cases); i++) {
        write_text("bad.obj", cases[i][0]);
        assert_load_fails("bad.obj", LIMN_ERROR_FORMAT, cases[i][1]);
    }
    assert_load_fails("absent.obj", LIMN_ERROR_FILE, "No such file");
    assert_load_fails(".", LIMN_ERROR_FILE, "directory");
    write_text("notes.txt", "hello");
    assert_load_fails("notes.txt", LIMN_ERROR_UNSUPPORTED, "unknown model format");
}

TEST(lines_and_points_become_meshes_of_their_own) {
    write_text("wire.mtl", "newmtl red\nKd 1 0 0\n");
    load_obj("mtllib wire.mtl\n" TRIANGLE_VERTICES
             "f 1 2 3\no wire\nl 1/1 2/1 \\\n-1\nl 3 1 # back\n"
             "v 7 8 9\no dots\nusemtl red\np 1 -1\n");
    limn_scene_info info = scene_info();
    assert_true(info.triangles == 1 && info.lines == 3 && info.points == 2 && !warning_count);
    assert_vec3(corner_of("wire", 2).position, 1, 0, 0);
    assert_vec3(corner_of("wire", 3).position, 0, 1, 0);
    assert_vec3(corner_of("dots", 1).position, 7, 8, 9);
    assert_rgb(material_of("dots", 0).base_color, 1, 0, 0);
}

TEST(vertices_alone_are_a_point_cloud) {
    load_obj("vn 0 0 1\nv 5000000.25 0 0 1 0 0\nvn 0 1 0\nv 5000000.5 0 0 0 0 1\n");
    assert_int_equal(scene_info().points, 2);
    assert_vec3(corner_of("model", 0).position, 5000000.25, 0, 0);
    assert_vec3(corner_of("model", 1).normal, 0, 1, 0);
    assert_near(corner_of("model", 1).color[2], 1);
}

int run_obj_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(untidy_text_reads_as_the_clean_file),
        CASE(corner_forms_mix_and_count_back_from_their_line),
        CASE(without_groups_creases_stay_sharp),
        CASE(smoothing_groups_are_honoured),
        CASE(back_to_back_faces_keep_their_own_normals),
        CASE(vertex_colours_are_srgb),
        CASE(objects_and_groups_are_named_instances),
        CASE(far_coordinates_keep_their_precision),
        CASE(a_load_takes_a_transform_and_a_format),
        CASE(a_long_file_reads_like_a_short_one),
        CASE(what_cannot_be_drawn_is_warned_of),
        CASE(obj_errors_name_the_line_and_the_cause),
        CASE(lines_and_points_become_meshes_of_their_own),
        CASE(vertices_alone_are_a_point_cloud),
    };
    return cmocka_run_group_tests_name("obj", tests, NULL, NULL);
}
