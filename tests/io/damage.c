// Whatever goes wrong, a load works or leaves the scene as it was, and the fixture finds no leak.
#include "fixture.h"

static const char *const files[][2] = {{"a.obj", "a.obj"},   {"a.mtl", "a.obj"}, {"a.png", "a.obj"},
                                       {"a.gltf", "a.gltf"}, {"a.stl", "a.stl"}, {"b.stl", "b.stl"},
                                       {"a.ply", "a.ply"},   {"b.ply", "b.ply"}, {"c.ply", "c.ply"},
                                       {"d.ply", "d.ply"}};

static void write_stl_and_ply(void) {
    write_text("a.stl", "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\n"
                        "vertex 0 1 0\nendloop\nendfacet\nendsolid\n");
    write_binary_stl("b.stl", "COLOR=abcd", 2, 2, (uint16_t[]){31, 0x8000});
    write_text("a.ply", "ply\nformat ascii 1.0\ncomment TextureFile a.png\n"
                        "comment TextureFile b.png\nelement vertex 4\nproperty int x\n"
                        "property int y\nproperty int z\nelement face 2\n"
                        "property list int int vertex_index\nproperty list int float texcoord\n"
                        "property int texnumber\nend_header\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n"
                        "4 0 1 2 3 8 0 0 1 0 1 1 0 1 1\n3 0 1 2 0 0\n");
    write_text("d.ply", "ply\nformat ascii 1.0\nelement vertex 2\nproperty int x\nproperty int y\n"
                        "property int z\nelement edge 1\nproperty int vertex1\n"
                        "property int vertex2\nend_header\n0 0 0\n1 0 0\n0 1\n");
    write_binary_ply("b.ply", true);
    write_text("c.ply", "ply\nformat ascii 1.0\nelement vertex 3\nproperty int x\nproperty int y\n"
                        "property int z\nelement tristrips 1\nproperty list int int vertex_index\n"
                        "property int r\nproperty int g\nproperty int b\nend_header\n"
                        "0 0 0\n1 0 0\n1 1 0\n8 0 1 2 0 -1 2 1 0 9 9 9\n");
}

static void write_models(void) {
    write_stl_and_ply();
    write_pixel("a.png", 0x10203040);
    write_text("a.mtl",
               "newmtl a\nKd 1 0.5 0\nd 0.5\nmap_Kd -s 2 2 a.png\nnewmtl b\nmap_d b.png\n");
    write_text("a.obj",
               "mtllib a.mtl b.mtl\nv 0 0 0 1 0 0\nv 2 0 0\nv 1 1 0\nv 2 2 0\nv 0 2 1e-1\n"
               "vt 0 1\nvn 0 0 1\no one\nusemtl a\ns 1\nf 1/1 2/1 3//1 \\\n4 -1\nusemtl b\n"
               "f 1 2 5\ng two\nf 1 2 4 5\nl 1 2 -1\np 3\n");
    write_json(
        "a.gltf",
        "{'asset':{'version':'2.0'},'scenes':[{'nodes':[0]}],"
        "'buffers':[{'byteLength':12,'uri':'data:;base64,AAAAAQAAAAEAAAEC'}],"
        "'bufferViews':[{'buffer':0,'byteLength':9},{'buffer':0,'byteOffset':9,'byteLength':3}],"
        "'accessors':[{'bufferView':0,'componentType':5121,'type':'VEC3','count':3,"
        "'sparse':{'count':1,'indices':{'bufferView':1,'componentType':5121},"
        "'values':{'bufferView':0}}},"
        "{'bufferView':1,'componentType':5121,'type':'SCALAR','count':3},"
        "{'componentType':5121,'type':'VEC4','count':3}],'skins':[{'joints':[1]}],"
        "'animations':[{'channels':[{'sampler':0,'target':{'node':1,'path':'scale'}},"
        "{'sampler':1,'target':{'node':0,'path':'weights'}}],"
        "'samplers':[{'input':1,'output':0},{'input':1,'output':1,'interpolation':'STEP'}]}],"
        "'images':[{'uri':'%%61.png'}],'textures':[{'source':0}],"
        "'materials':[{'pbrMetallicRoughness':{'baseColorTexture':{'index':0}}}],"
        "'meshes':[{'primitives':[{'attributes':{'POSITION':0},'indices':1,'material':0},"
        "{'attributes':{'POSITION':0,'JOINTS_0':2,'WEIGHTS_0':2},'mode':2},"
        "{'attributes':{'POSITION':0,'COLOR_0':0},'mode':5,'targets':[{'POSITION':0}]}],'weights':["
        "1]}],"
        "'extensions':{'KHR_lights_punctual':{'lights':[{'type':'spot','range':2}]}},"
        "'cameras':[{'type':'perspective','perspective':{'yfov':1,'znear':1}}],"
        "'nodes':[{'mesh':0,'skin':0,'children':[1],'extensions':{'KHR_lights_punctual':{'light':0}"
        "}},"
        "{'mesh':0,'camera':0,'extensions':{'EXT_mesh_gpu_instancing':"
        "{'attributes':{'TRANSLATION':0}}}}]}");
}

static limn_result try_load(const char *path, long allocations) {
    clear_scene();
    allocations_until_failure = allocations;
    limn_result result = limn_load(scene, path, NULL);
    bool refused = allocations >= 0 && allocations_until_failure < 0;
    allocations_until_failure = -1;
    if (refused) assert_int_equal(result, LIMN_ERROR_MEMORY);
    if (result == LIMN_OK) return result;
    assert_error_says(path);
    assert_scene_is_empty();
    return result;
}

TEST(each_allocation_may_fail) {
    write_models();
    for (size_t i = 0; i < LM_COUNT(files); i++) {
        load(files[i][1]);
        for (long allowed = 0; try_load(files[i][1], allowed) != LIMN_OK;) allowed++;
    }
    const char *outputs[] = {"out.png", "out.jpg", "out.webp", "out.ppm"};
    for (size_t i = 0; i < LM_COUNT(outputs); i++) {
        limn_image image = {.pixels = (uint8_t[4]){0}, 1, 1};
        limn_result result = LIMN_ERROR_MEMORY;
        for (long allowed = 0; result == LIMN_ERROR_MEMORY; allowed++) {
            allocations_until_failure = allowed;
            result = limn_save_image(context, outputs[i], &image, NULL);
        }
        assert_int_equal(result, LIMN_OK);
    }
}

TEST(each_file_may_be_cut_or_changed_at_each_byte) {
    write_models();
    for (size_t i = 0; i < LM_COUNT(files); i++) {
        size_t size;
        uint8_t *bytes = read_bytes(files[i][0], &size);
        for (size_t at = 0; at < size; at++) {
            write_bytes(files[i][0], bytes, at);
            try_load(files[i][1], -1);
            uint8_t original = bytes[at];
            for (const char *other = "09-#\\\n"; *other; other++) {
                bytes[at] = (uint8_t)*other;
                write_bytes(files[i][0], bytes, size);
                try_load(files[i][1], -1);
            }
            bytes[at] = original;
        }
        write_bytes(files[i][0], bytes, size);
        free(bytes);
    }
}

int run_damage_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(each_allocation_may_fail),
        CASE(each_file_may_be_cut_or_changed_at_each_byte),
    };
    return cmocka_run_group_tests_name("damage", tests, NULL, NULL);
}
