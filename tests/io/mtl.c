#include "fixture.h"

enum { OPAQUE_TEXEL = 0x102030ff, CLEAR_TEXEL = 0x10203040 };

static limn_material_desc load_material(const char *statements) {
    char text[512];
    snprintf(text, sizeof text, "newmtl paint\n%s\nnewmtl unused\nmap_Kd absent.png\n", statements);
    write_text("model.mtl", text);
    write_pixel("wood grain.png", OPAQUE_TEXEL);
    write_pixel("leaf.png", CLEAR_TEXEL);
    load_obj("mtllib model.mtl\nusemtl paint\n" TRIANGLE_VERTICES "f 1 2 3\n");
    return material_of(NULL, 0);
}

TEST(colours_and_highlight_are_read) {
    limn_material_desc material = load_material("kd .1 .2 .3 # blue\r\nKS 0.5\nNs 64\nKe 17 12 4");
    assert_rgb(material.base_color, 0.1, 0.2, 0.3);
    assert_rgb(material.specular, 0.5, 0.5, 0.5);
    assert_near(material.shininess, 64);
    assert_rgb(material.emission, 17, 12, 4);
    assert_true(material.two_sided);
    assert_int_equal(warning_count, 0);

    material = load_material("Kd 0 0 0\nKs 0 0 0\nNs 0");
    assert_rgb(material.base_color, 0, 0, 0);
    assert_rgb(material.specular, 0, 0, 0);
    assert_rgb(load_material("Ks 1 1 1\nillum 1").specular, 0, 0, 0);
}

TEST(a_bad_statement_is_skipped_with_its_line) {
    limn_material_desc material = load_material("Ns 8\nKd 0,5 0,5 0,5");
    assert_warned("model.mtl: line 3: 'Kd 0,5 0,5 0,5'");
    assert_near(material.base_color.r, limn_default_material().base_color.r);
}

TEST(names_may_hold_spaces_or_nothing) {
    write_text("first one.mtl", "newmtl Material #25\nKd 1 0 0\nnewmtl Material #26\nKd 1 1 0\n");
    write_text("second.mtl", "NEWMTL \nKd 0 1 0\nnewmtl dark  blue # comment\nKd 0 0 1\n");
    const char *libraries[] = {"first one.mtl second.mtl", "\"first one.mtl\"\t\"second.mtl\"",
                               "first\\ one.mtl\nMTLLIB C:\\work\\SECOND.MTL # comment"};
    for (size_t i = 0; i < LM_COUNT(libraries); i++) {
        char text[512];
        snprintf(text, sizeof text,
                 TRIANGLE_VERTICES "usemtl Material #26\nf 1 2 3\nusemtl\nf 1 2 3\n"
                                   "USEMTL dark  blue \r\nf 1 2 3\nmtllib %s\n",
                 libraries[i]);
        load_obj(text);
        assert_int_equal(warning_count, 0);
        assert_rgb(material_of(NULL, 0).base_color, 1, 1, 0);
        assert_rgb(material_of(NULL, 1).base_color, 0, 1, 0);
        assert_rgb(material_of(NULL, 2).base_color, 0, 0, 1);
    }
}

TEST(map_options_are_applied_on_either_side_of_the_name) {
    const char *statements[] = {
        "map_Kd -s 2 4 1 -o 0.25 0.5 -bm 1 -clamp on wood grain.png",
        "map_Kd wood grain.png -clamp on -s 2 4 -o 0.25 0.5 0 # comment",
        "MAP_KD -blendu off -mm 0 1 -s 2 4 \"wood grain.png\" -o .25 .5 -clamp on",
    };
    for (size_t i = 0; i < LM_COUNT(statements); i++) {
        limn_map map = load_material(statements[i]).base_color_map;
        assert_int_equal(first_texel(map), OPAQUE_TEXEL);
        assert_int_equal(map.wrap_v, LIMN_WRAP_CLAMP);
        // The file's v of 0.1 becomes 0.9, and both are stored as one minus that.
        assert_near(map.transform[0] * 0.1 + map.transform[2], 0.45);
        assert_near(map.transform[4] * 0.9 + map.transform[5], 0.1);
    }
}

TEST(a_map_shows_in_full_without_a_colour) {
    assert_rgb(load_material("map_Kd leaf.png").base_color, 1, 1, 1);
    assert_rgb(load_material("Kd 0 0 0\nmap_Kd leaf.png").base_color, 1, 1, 1);
    assert_rgb(load_material("Kd 0.5 0.5 0.5\nmap_Kd leaf.png").base_color, 0.5, 0.5, 0.5);
    limn_material_desc material = load_material("map_Kd leaf.png\nKe 0 0 0\nmap_Ke ./LEAF.png");
    assert_rgb(material.emission, 1, 1, 1);
    assert_int_equal(material.alpha_mode, LIMN_ALPHA_OPAQUE);
    assert_int_equal(scene_info().textures, 1);
}

TEST(transparency_is_opaque_or_a_mask) {
    const struct {
        const char *statements;
        limn_alpha_mode mode;
        float alpha;
        const char *warning;
    } cases[] = {
        {"d 1\nTr 1", LIMN_ALPHA_OPAQUE, 1, NULL},
        {"Tr 0\nd 0", LIMN_ALPHA_MASK, 0, NULL},
        {"Tr 1", LIMN_ALPHA_OPAQUE, 1, "'Tr 1' without 'd'"},
        {"illum 4\nTf 1 1 1", LIMN_ALPHA_OPAQUE, 1, NULL},
        {"d 0.3", LIMN_ALPHA_OPAQUE, 1, "blending"},
        {"Tr 0.3\nmap_Kd wood grain.png", LIMN_ALPHA_OPAQUE, 1, "blending"},
        {"d 0.9\nmap_Kd leaf.png", LIMN_ALPHA_MASK, 1, "blending"},
        {"d 0\nmap_d leaf.png", LIMN_ALPHA_MASK, 1, NULL},
    };
    for (size_t i = 0; i < LM_COUNT(cases); i++) {
        limn_material_desc material = load_material(cases[i].statements);
        assert_int_equal(material.alpha_mode, cases[i].mode);
        assert_near(material.alpha, cases[i].alpha);
        assert_int_equal(warning_count, cases[i].warning != NULL);
        if (cases[i].warning) assert_warned(cases[i].warning);
    }
    assert_int_equal(first_texel(load_material("map_d leaf.png").alpha_map), CLEAR_TEXEL);
}

TEST(mirrors_and_glass_are_not_black) {
    assert_rgb(load_material("Kd 0.01\nKs 1 0.5 0\nillum 5").base_color, 0.5, 0.25, 0);
    limn_material_desc glass = load_material("Kd 0.01\nKs 0.3\nd 0\nillum 7");
    assert_true(glass.base_color.g > 0.5f);
    assert_int_equal(glass.alpha_mode, LIMN_ALPHA_OPAQUE);
}

TEST(missing_files_give_a_neutral_material_and_one_warning) {
    float neutral = limn_default_material().base_color.g;
    load_obj("mtllib gone.mtl\nmtllib gone.mtl\nusemtl red\n" TRIANGLE_VERTICES "f 1 2 3\n");
    assert_int_equal(warning_count, 1);
    assert_warned("gone.mtl");
    assert_near(material_named("red").base_color.g, neutral);

    limn_material_desc material = load_material("Kd 0 0 0\nmap_Kd gone.png\nKe 1\nmap_Ke gone.png");
    assert_int_equal(warning_count, 1);
    assert_warned("gone.png");
    assert_near(material.base_color.g, neutral);
    assert_rgb(material.emission, 0, 0, 0);

    load_material("map_Kd model.mtl");
    assert_warned("texture 'model.mtl': not a PNG");
    load_obj("usemtl \x1b[2Jred\x7f\n" TRIANGLE_VERTICES "f 1 2 3\n");
    assert_warned("'[2Jred?' is in no library");
}

int run_mtl_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(colours_and_highlight_are_read),
        CASE(a_bad_statement_is_skipped_with_its_line),
        CASE(names_may_hold_spaces_or_nothing),
        CASE(map_options_are_applied_on_either_side_of_the_name),
        CASE(a_map_shows_in_full_without_a_colour),
        CASE(transparency_is_opaque_or_a_mask),
        CASE(mirrors_and_glass_are_not_black),
        CASE(missing_files_give_a_neutral_material_and_one_warning),
    };
    return cmocka_run_group_tests_name("mtl", tests, NULL, NULL);
}
