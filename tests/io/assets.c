// Which files a model can reach. Each candidate is a picture whose colour tells which was found.
#include "fixture.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOTHING, BESIDE, BELOW, SIBLING, OUTSIDE, OWN_TEXTURES };

static void make_folders(void) {
    write_pixel("pack/model/Beside.png", BESIDE);
    write_pixel("pack/model/Maps/below.png", BELOW);
    write_pixel("pack/model/textures/own.png", OWN_TEXTURES);
    write_pixel("pack/TEXTURES/sibling.png", SIBLING);
    write_pixel("pack/model2/outside.png", OUTSIDE);
    write_pixel("pack/textures2/outside.png", OUTSIDE);
    write_pixel("pack/model2/beside.png", OUTSIDE);
    write_text("pack/model/a.obj", "mtllib a.mtl\nusemtl a\n" TRIANGLE_VERTICES "f 1 2 3\n");
}

static uint32_t reach(const char *reference, const char *asset_root) {
    char text[2 * PATH_MAX];
    snprintf(text, sizeof text, "newmtl a\nmap_Kd %s\n", reference);
    write_text("pack/model/a.mtl", text);
    clear_scene();
    assert_int_equal(
        limn_load(scene, "pack/model/a.obj", &(limn_load_desc){.asset_root = asset_root}), LIMN_OK);
    limn_map map = material_of(NULL, 0).base_color_map;
    assert_int_equal(warning_count, map.texture.generation == 0);
    if (map.texture.generation) return first_texel(map);
    assert_warned("--asset-root");
    return NOTHING;
}

TEST(files_are_found_however_they_are_spelt) {
    make_folders();
    assert_int_equal(reach(".\\BESIDE.PNG", NULL), BESIDE);
    assert_int_equal(reach("maps\\\\Below.png", NULL), BELOW);
    assert_int_equal(reach("../Textures/sibling.png", NULL), SIBLING);
    assert_int_equal(reach("C:\\Users\\ann\\beside.png", NULL), BESIDE);
    assert_int_equal(reach("/home/ann/project/maps/below.png", NULL), BELOW);
    assert_int_equal(reach("sibling.png", NULL), SIBLING);
    assert_int_equal(reach("own.png", NULL), OWN_TEXTURES);
    write_pixel("pack/model/beside.png", BELOW);
    assert_int_equal(reach("Beside.png", NULL), BESIDE);
    assert_int_equal(reach("beside.png", NULL), BELOW);
}

TEST(a_library_names_textures_from_its_own_folder) {
    write_text("materials/a.mtl", "newmtl a\nmap_Kd wood.png\n");
    write_pixel("materials/wood.png", BELOW);
    write_pixel("wood.png", BESIDE);
    load_obj("mtllib materials/a.mtl\nusemtl a\n" TRIANGLE_VERTICES "f 1 2 3\n");
    assert_int_equal(first_texel(material_of(NULL, 0).base_color_map), BELOW);
}

TEST(other_folders_are_out_of_reach) {
    make_folders();
    char absolute[PATH_MAX];
    assert_non_null(realpath("pack/model2/outside.png", absolute));
    assert_int_equal(symlink("../model2/outside.png", "pack/model/link.png"), 0);
    assert_int_equal(symlink("../model2", "pack/model/door"), 0);
    assert_int_equal(symlink("Maps/below.png", "pack/model/inner.png"), 0);

    assert_int_equal(reach("../model2/outside.png", NULL), NOTHING);
    assert_warned("outside.png");
    assert_int_equal(reach("..\\textures2\\outside.png", NULL), NOTHING);
    assert_int_equal(reach(absolute, NULL), NOTHING);
    assert_int_equal(reach("link.png", NULL), NOTHING);
    assert_int_equal(reach("door/outside.png", NULL), NOTHING);
    assert_int_equal(reach("../model2/beside.png", NULL), BESIDE);
    assert_int_equal(reach("inner.png", NULL), BELOW);
}

TEST(an_asset_root_replaces_the_folders) {
    make_folders();
    assert_int_equal(reach("../model2/outside.png", "pack"), OUTSIDE);
    assert_int_equal(reach("model2/outside.png", "pack/"), OUTSIDE);
    assert_int_equal(reach("../TEXTURES/sibling.png", "pack/model"), NOTHING);
    assert_int_equal(reach("beside.png", "none"), NOTHING);
    assert_int_equal(limn_load(scene, "pack/model/a.obj", &(limn_load_desc){.asset_root = "gone"}),
                     LIMN_ERROR_FILE);
}

TEST(only_regular_files_are_opened) {
    make_folders();
    assert_int_equal(mkfifo("pack/model/pipe.png", 0666), 0);
    assert_int_equal(reach("pipe.png", NULL), NOTHING);
    assert_int_equal(reach("Maps", NULL), NOTHING);
}

static void list_base_name(void *list, const char *path) {
    fprintf(list, "%s ", strrchr(path, '/') + 1);
}

TEST(each_file_that_is_read_is_reported) {
    make_folders();
    write_text("pack/model/a.mtl", "newmtl a\nmap_Kd own.png\nmap_d OWN.png\nmap_Ke gone.png\n");
    char names[64] = "";
    limn_load_desc desc = {.reading = list_base_name, .user = fmemopen(names, sizeof names, "w")};
    assert_int_equal(limn_load(scene, "pack/model/a.obj", &desc), LIMN_OK);
    fclose(desc.user);
    assert_string_equal(names, "a.obj a.mtl own.png ");
}

int run_asset_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(files_are_found_however_they_are_spelt),
        CASE(a_library_names_textures_from_its_own_folder),
        CASE(other_folders_are_out_of_reach),
        CASE(an_asset_root_replaces_the_folders),
        CASE(only_regular_files_are_opened),
        CASE(each_file_that_is_read_is_reported),
    };
    return cmocka_run_group_tests_name("assets", tests, NULL, NULL);
}
