// Loading from memory and through the caller's own files.
#include "fixture.h"

#include <unistd.h>

static const char chair[] = "mtllib chair.mtl\nusemtl wood\n" TRIANGLE_VERTICES "f 1 2 3\n";

typedef struct Archive {
    char asked[2048];
    int open_count;
} Archive;

// The archive is the folder "archive", in which a plain load would find nothing.
static bool open_member(void *user, const char *path, limn_bytes *content) {
    Archive *archive = user;
    char line[256], real_path[256];
    snprintf(line, sizeof line, "<%s>", path);
    assert_null(strstr(archive->asked, line));
    strncat(archive->asked, line, sizeof archive->asked - strlen(archive->asked) - 1);
    snprintf(real_path, sizeof real_path, "archive/%s", path);
    if (access(real_path, F_OK) != 0) return false;
    content->bytes = read_bytes(real_path, &content->size);
    archive->open_count++;
    return true;
}

static void close_member(void *user, limn_bytes content) {
    ((Archive *)user)->open_count--;
    free((void *)content.bytes);
}

static limn_load_desc from_archive(Archive *archive) {
    *archive = (Archive){0};
    clear_scene();
    return (limn_load_desc){.open_file = open_member, .close_file = close_member, .user = archive};
}

TEST(a_model_in_memory_reads_files_only_under_an_asset_root) {
    write_text("chair.mtl", "newmtl wood\nKd 1 0 0\n");
    write_text("parts/chair.mtl", "newmtl wood\nKd 0 1 0\n");
    limn_load_desc desc = {.content = {chair, strlen(chair)}};
    assert_int_equal(limn_load(scene, "chair", &desc), LIMN_OK);
    assert_vec3(corner_of("chair", 1).position, 1, 0, 0);
    assert_warned("'chair.mtl': not read, since a model in memory needs");

    clear_scene();
    desc.asset_root = "parts";
    assert_int_equal(limn_load(scene, "no/such/folder/chair.obj", &desc), LIMN_OK);
    assert_rgb(material_named("wood").base_color, 0, 1, 0);
}

TEST(callbacks_replace_the_file_system) {
    write_text("archive/set/models/chair.obj", chair);
    write_text("archive/set/models/chair.mtl",
               "newmtl wood\nmap_Kd .\\maps\\..\\maps\\oak.png\nmap_Ke maps/oak.png\n"
               "norm C:\\Art\\bumps.png\nmap_d ../secret.png\nmap_Pr disk.png\n");
    write_pixel("archive/set/models/maps/oak.png", 0x102030ff);
    write_pixel("archive/set/textures/bumps.png", 0x8080ffff);
    write_pixel("archive/set/secret.png", 0);
    write_pixel("set/models/disk.png", 0);

    Archive archive;
    limn_load_desc desc = from_archive(&archive);
    assert_int_equal(limn_load(scene, "set/models/chair.obj", &desc), LIMN_OK);
    assert_int_equal(archive.open_count, 0);
    assert_int_equal(first_texel(material_named("wood").base_color_map), 0x102030ff);
    assert_int_equal(first_texel(material_named("wood").normal_map), 0x8080ffff);
    assert_int_equal(scene_info().textures, 2);
    assert_null(strstr(archive.asked, "<set/secret.png>"));
    assert_warned("'disk.png': open_file has no such file");

    desc = from_archive(&archive);
    desc.content = (limn_bytes){chair, strlen(chair)};
    desc.asset_root = "set/";
    assert_int_equal(limn_load(scene, "set/models/other.obj", &desc), LIMN_OK);
    assert_int_equal(scene_info().textures, 3);

    limn_result result = LIMN_ERROR_MEMORY;
    for (long allowed = 0; result == LIMN_ERROR_MEMORY; allowed++) {
        desc = from_archive(&archive);
        allocations_until_failure = allowed;
        result = limn_load(scene, "set/models/chair.obj", &desc);
        allocations_until_failure = -1;
        assert_int_equal(archive.open_count, 0);
    }
    assert_int_equal(scene_info().textures, 2);
}

TEST(callbacks_are_not_asked_for_what_lies_outside) {
    write_text("archive/a.obj", "mtllib ../b.mtl /c.mtl x/../../d.mtl ..\n");
    Archive archive;
    limn_load_desc desc = from_archive(&archive);
    desc.asset_root = ".";
    assert_int_equal(limn_load(scene, "a.obj", &desc), LIMN_OK);
    assert_non_null(strstr(archive.asked, "<b.mtl>"));
    assert_null(strstr(archive.asked, "<.."));
    assert_null(strstr(archive.asked, "</"));
    assert_int_equal(limn_load(scene, "absent.obj", &desc), LIMN_ERROR_FILE);
    assert_error_says("absent.obj: cannot read: open_file");
}

TEST(textures_and_environments_come_from_memory_or_callbacks) {
    write_pixel("archive/red.png", 0xff0000ff);
    Archive archive;
    limn_load_desc descs[2] = {from_archive(&archive)};
    descs[1].content.bytes = read_bytes("archive/red.png", &descs[1].content.size);
    for (int i = 0; i < 2; i++) {
        limn_map map = {0};
        assert_int_equal(limn_load_texture_with(scene, "red.png", &descs[i], &map.texture),
                         LIMN_OK);
        assert_int_equal(first_texel(map), 0xff0000ff);
        assert_int_equal(archive.open_count, 0);
        from_archive(&archive);
        assert_int_equal(limn_load_environment(scene, "red.png", &descs[i]), LIMN_OK);
        assert_memory_equal(limn_get_environment(scene).image.pixels, ((float[]){1, 0, 0}), 12);
        assert_int_equal(archive.open_count, 0);
    }
    free((void *)descs[1].content.bytes);
}

int run_memory_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_model_in_memory_reads_files_only_under_an_asset_root),
        CASE(callbacks_replace_the_file_system),
        CASE(callbacks_are_not_asked_for_what_lies_outside),
        CASE(textures_and_environments_come_from_memory_or_callbacks),
    };
    return cmocka_run_group_tests_name("memory", tests, NULL, NULL);
}
