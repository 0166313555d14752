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
    assert_rgb(material.highlight, 0.5, 0.5, 0.5);
    assert_near(material.shininess, 64);
    assert_rgb(material.emission, 17, 12, 4);
    assert_true(material.two_sided);
    assert_int_equal(warning_count, 0);

    material = load_material("Kd 0 0 0\nKs 0 0 0\nNs 0");
    assert_rgb(material.base_color, 0, 0, 0);
    assert_rgb(material.highlight, 0, 0, 0);
    assert_rgb(load_material("Ks 1 1 1\nillum 1").highlight, 0, 0, 0);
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

TEST(transparency_is_blended_or_a_mask) {
    const struct {
        const char *statements;
        limn_alpha_mode mode;
        float alpha;
        const char *warning;
    } cases[] = {
        {"d 1\nTr 1", LIMN_ALPHA_OPAQUE, 1, NULL},
        {"Tr 0\nd 0", LIMN_ALPHA_BLEND, 0, NULL},
        {"Tr 1", LIMN_ALPHA_OPAQUE, 1, "'Tr 1' without 'd'"},
        {"illum 4\nTf 1 1 1", LIMN_ALPHA_OPAQUE, 1, NULL},
        {"d 0.3", LIMN_ALPHA_BLEND, 0.3f, NULL},
        {"Tr 0.3\nmap_d leaf.png", LIMN_ALPHA_BLEND, 0.7f, NULL},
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

TEST(models_make_mirrors_and_glass) {
    limn_material_desc mirror = load_material("Kd 0.01\nKs 1 0.5 0\nNs 10\nillum 5");
    assert_rgb(mirror.base_color, 1, 0.5, 0);
    assert_true(mirror.plain_metal && mirror.metallic == 1 && mirror.roughness == 0);
    assert_string_equal(mirror.name, "paint");
    assert_near(load_material("Ks 0 0 0\nillum 3").metallic, 0);

    limn_material_desc glass = load_material("Kd 0.01\nKs 0.3\nTf 0.1\nNi 2.5\nd 0\nillum 7");
    assert_rgb(glass.base_color, 1, 1, 1);
    assert_rgb(glass.absorption, 0, 0, 0);
    assert_true(glass.solid && glass.transmission == 1 && glass.roughness == 0 && glass.ior == 2.5);
    assert_int_equal(glass.alpha_mode, LIMN_ALPHA_OPAQUE);
    assert_near(load_material("Ni 0\nillum 6").ior, 1.5);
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

TEST(a_highlight_becomes_a_specular_layer) {
    limn_material_desc glossy = load_material("Ks 0.8 0.4 0\nNs 56\nmap_Ks leaf.png");
    assert_near(pow(glossy.roughness, 4), 2.0 / 58);
    assert_near(glossy.specular, 1);
    assert_rgb(glossy.specular_color, 0.1 / 0.04, 0.05 / 0.04, 0);
    assert_int_equal(first_texel(glossy.specular_color_map), CLEAR_TEXEL);
    assert_near(load_material("Ks 0.25\nNs 250").specular, 0.5);

    limn_material_desc matte = load_material("Kd 0.725 0.71 0.68\nKs 0 0 0\nNs 10\nNi 1\nillum 2");
    assert_true(matte.specular == 0 && matte.metallic == 0 && matte.base_color.r == 0.725f);
    assert_near(load_material("Kd 1 1 1").specular, 0);
}

TEST(physical_statements_and_relief_are_read) {
    limn_material_desc metal = load_material("Kd 1 0.5 0\nKs 0.5\nPr 0.25\nPm 7\nillum 3");
    assert_rgb(metal.base_color, 1, 0.5, 0);
    assert_true(metal.roughness == 0.25 && metal.metallic == 1 && !metal.plain_metal);
    limn_material_desc mapped = load_material("Pm 0\nmap_Pm -imfchan b leaf.png\nmap_Pr leaf.png");
    assert_true(mapped.roughness == 1 && mapped.metallic == 1 && mapped.specular == 1);
    assert_int_equal(mapped.metallic_map.channel, LIMN_CHANNEL_BLUE);

    limn_material_desc bumpy = load_material("map_Bump -bm -3 wood grain.png");
    assert_int_equal(first_texel(bumpy.bump_map), OPAQUE_TEXEL);
    assert_near(bumpy.bump_height, -3 * limn_default_material().bump_height);
    assert_int_equal(first_texel(load_material("norm leaf.png").normal_map), CLEAR_TEXEL);
    write_pixel("Wall_Normal.png", 0x8080ffff);
    limn_material_desc misnamed = load_material("bump Wall_Normal.png -bm 0.5");
    assert_true(misnamed.normal_map.texture.generation && !misnamed.bump_map.texture.generation);
    assert_near(misnamed.normal_scale, 0.5);
}

int run_mtl_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(colours_and_highlight_are_read),
        CASE(a_bad_statement_is_skipped_with_its_line),
        CASE(names_may_hold_spaces_or_nothing),
        CASE(map_options_are_applied_on_either_side_of_the_name),
        CASE(a_map_shows_in_full_without_a_colour),
        CASE(transparency_is_blended_or_a_mask),
        CASE(models_make_mirrors_and_glass),
        CASE(missing_files_give_a_neutral_material_and_one_warning),
        CASE(a_highlight_becomes_a_specular_layer),
        CASE(physical_statements_and_relief_are_read),
    };
    return cmocka_run_group_tests_name("mtl", tests, NULL, NULL);
}
