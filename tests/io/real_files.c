// Published models, which are not part of the project. LIMN_DATA names their folder.
#include "fixture.h"

static void decode_all_textures(void) {
    for (limn_texture t = {0}; (t = limn_next_texture(scene, t)).generation;)
        free(decode_texture(t).pixels);
}

TEST(real_models_have_their_published_triangle_counts) {
    const struct {
        const char *pattern;
        uint64_t triangles;
    } models[] = {
        {"scenes/sponza/*.gltf", 262267},
        {"scenes/spot/*.obj", 5856},
        {"scenes/crate/*.obj", 12},
        {"scenes/bunny/*.obj", 4968},
        {"scenes/cornellbox/*_full_model/*.obj", 36},
        {"scenes/vr-gallery/*.glb", 1930},
        {"scenes/cornell-mcguire/*-Original.obj", 36},
        {"scenes/cornell-mcguire/*-Sphere.obj", 2188},
        {"scenes/cornell-mcguire/*-Glossy.obj", 1112},
        {"scenes/cornell-mcguire/*-Water.obj", 7088},
        {"scenes/cornell-mcguire/*-Mirror.obj", 36},
        {"gltf/Fox/*/*.gl*", 576},
        {"gltf/CesiumMan/*/*.gl*", 4672},
        {"gltf/RiggedFigure/*/*.gl*", 256},
        {"gltf/RiggedSimple/*/*.gl*", 188},
        {"gltf/BrainStem/*/*.gl*", 61666},
        {"gltf/SimpleSkin/*/*.gl*", 8},
        {"gltf/RecursiveSkeletons/*/*.gl*", 6384},
        {"gltf/InterpolationTest/*/*.gl*", 110},
        {"gltf/AnimatedMorphCube/*/*.gl*", 12},
        {"gltf/MorphPrimitivesTest/*/*.gl*", 32},
        {"gltf/BoxAnimated/*/*.gl*", 254},
        {"gltf/DamagedHelmet/*/*.gl*", 15452},
        {"gltf/Duck/*/*.gl*", 4212},
        {"gltf/AlphaBlendModeTest/*/*.gl*", 61},
        {"gltf/TextureCoordinateTest/*/*.gl*", 10},
        {"gltf/TextureSettingsTest/*/*.gl*", 72},
        {"gltf/TextureTransformTest/*/*.gl*", 24},
        {"gltf/MultiUVTest/*/*.gl*", 12},
        {"gltf/VertexColorTest/*/*.gl*", 36},
        {"gltf/NormalTangentTest/*/*.gl*", 7774},
        {"gltf/NormalTangentMirrorTest/*/*.gl*", 5240},
        {"gltf/NegativeScaleTest/*/*.gl*", 7724},
        {"gltf/OrientationTest/*/*.gl*", 524},
        {"gltf/MetalRoughSpheresNoTextures/*/*.gl*", 1040409},
        {"gltf/EmissiveStrengthTest/*/*.gl*", 90},
        {"gltf/UnlitTest/*/*.gl*", 88},
        {"gltf/TransmissionTest/*/*.gl*", 128775},
        {"gltf/AttenuationTest/*/*.gl*", 292},
        {"gltf/SimpleSparseAccessor/*/*.gl*", 12},
        {"gltf/Cameras/*/*.gl*", 2},
        {"gltf/BoxInterleaved/*/*.gl*", 12},
        {"gltf/Box With Spaces/*/*.gl*", 12},
        {"gltf/Unicode❤♻Test/*/*.gl*", 2},
        {"gltf/TriangleWithoutIndices/*/*.gl*", 1},
        {"gltf/MeshPrimitiveModes/*/*.gl*", 16},
        {"gltf/TextureEncodingTest/*/*.gl*", 3844},
        {"gltf/TextureLinearInterpolationTest/*/*.gl*", 642},
        {"gltf/BoxTexturedNonPowerOfTwo/*/*.gl*", 12},
        {"other/obj/backslash-paths/*.obj", 1368},
        {"other/obj/concave/*.obj", 64},
        {"other/obj/vertex-colours/*.obj", 12},
        {"other/obj/spaces-in-material/*.obj", 64},
        {"other/obj/crlf/*.obj", 12},
        {"other/obj/number-formats/*.obj", 1},
        {"other/obj/negative-indices/*.obj", 12},
        {"other/obj/line-continuations/*.obj", 66},
        {"other/obj/ngons/*.obj", 1252},
        {"other/obj/missing-mtl/*.obj", 36},
        {"other/obj/spaces-in-filename/*.obj", 12},
        {"other/obj/zbrush-colours/*.obj", 8},
        {"other/stl/Spider_*.stl", 1368},
        {"other/stl/*.STL", 3476},
        {"other/ply/Wuson.ply", 3732},
        {"other/ply/fixed_top.ply", 4772},
        {"other/ply/test_pos_color*.ply", 224},
        {"scenes/igea/*.ply", 268686},
        {"gltf/DuckMeshopt/*.glb", 4212},
        {"gltf/PirateMeshopt/*.glb", 5010},
        {"gltf/FlashbangWebP/*.glb", 8289},
        {"gltf/AmgDraco/*.glb", 661880},
        {"other/fbx/maya*.fbx", 1604},
        {"other/fbx/animation*.fbx", 2112},
        {"other/collada/*.dae", 4212},
        {"gltf/SimpleInstancing/*/*.gl*", 1500},
    };
    for (size_t i = 0; i < LM_COUNT(models); i++) {
        glob_t found = find_models(models[i].pattern);
        for (size_t k = 0; k < found.gl_pathc; k++) {
            load(found.gl_pathv[k]);
            uint64_t triangles = scene_info().triangles;
            if (triangles != models[i].triangles)
                fail_msg("%s has %llu triangles", found.gl_pathv[k], (unsigned long long)triangles);
            decode_all_textures();
        }
        globfree(&found);
    }
}

TEST(real_conformance_models_load) {
    glob_t found = find_models("conformance/*/*.gltf");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (strstr(found.gl_pathv[i], "Compatibility_04"))
            assert_load_fails(found.gl_pathv[i], LIMN_ERROR_UNSUPPORTED, "version 2.1");
        else
            load(found.gl_pathv[i]);
    }
    globfree(&found);
}

TEST(real_textures_are_found) {
    glob_t found = find_models("other/obj/backslash-paths/spider.obj");
    load(found.gl_pathv[0]);
    globfree(&found);
    assert_true(material_named("Skin").base_color_map.texture.generation);

    load("other/obj/spaces-in-filename/mtl filename with whitespace issue46.obj");
    assert_int_equal(warning_count,
                     2); // it names two libraries that do not exist, and one that does
    assert_int_equal(limn_load_texture(scene, "other/collada/duckCM.tga", NULL), LIMN_OK);
    decode_all_textures();
}

TEST(real_environments_are_brighter_above) {
    const char *patterns[] = {"env/rooitou*.hdr", "env/*.exr", "env/skybox-sunset"};
    for (size_t i = 0; i < LM_COUNT(patterns); i++) {
        glob_t found = find_models(patterns[i]);
        assert_int_equal(limn_load_environment(scene, found.gl_pathv[0], NULL), LIMN_OK);
        globfree(&found);
        limn_image image = limn_get_environment(scene).image;
        assert_int_equal(image.width, 2 * image.height);
        const float *sky = image_row(&image, image.height / 4);
        const float *ground = image_row(&image, 3 * image.height / 4);
        assert_true(sky[2] > ground[2] && ground[2] > 0);
    }
}

int run_real_file_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(real_models_have_their_published_triangle_counts),
        CASE(real_conformance_models_load),
        CASE(real_textures_are_found),
        CASE(real_environments_are_brighter_above),
    };
    return cmocka_run_group_tests_name("real files", tests, NULL, NULL);
}
