// Compressed glTF. The streams come from meshoptimizer's and Draco's encoders.
#include "fixture.h"

#include <jansson.h>

// Each stream is a data URI, with its length.
#define BUFFER(size, base64) "{'byteLength':" #size ",'uri':'data:;base64," base64 "'}"

// In version 0: the positions (0, 0, 0), (1.5, 0, 0) and (0, -2, 0), and the normals -Z, X and Y.
#define EXPONENTIAL                                                                                \
    BUFFER(75, "oAABPAAAAGBfAAE4AAAAygABDAAAAD8BBAAAAAE4AAAAygAAAAE4AAAAygAAAAAAAAAAAAAAAAAAAAAAA" \
               "AAAAAAAjgAAAI4AAACO")
#define OCTAHEDRAL BUFFER(48, "oAEMAAAA/QE8AAAA/f4AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB/f38A")
// In version 1, at 6 bits: red, (0.2, 0.4, 0.8, 0.6) and nothing.
#define COLORS BUFFER(46, "oVUABgAaOQAGAGEkAAYAGAYABgAXJQAAAAAAAAAAAAAAAAAAAAAAAAAQH/E/AA==")
// The triangle 2 1 0, and the sequence 2 0.
#define TRIANGLE BUFFER(20, "4f7wBAB2h1ZneKmGZYlomAFpAAA=")
#define SEQUENCE BUFFER(7, "0QgGAAAAAA==")
// In version 1, with every kind of delta between them: the values that their test computes.
#define FLOATS                                                                                     \
    BUFFER(143, "oWjoWgECAQ8fGg//"                                                                 \
                "+Pj0xPTEoGAQMBj4HPJi4mLyYuJiPB7d3QAAfgMHAwUCAAiAAQgIABwIJQUYGgMTCAoXABcKCBMDGhgF" \
                "JQgcHAglBRgaAxMIChcAFwoIEwACBP//CBD//yAA/wACBv7//gwY//7//jAA//"                   \
                "4AAAAAAAAAAAAAAAAAAAAAAAAAgL9iUgE=")
#define SHORTS                                                                                     \
    BUFFER(114, "oTmpKgZmZmZmZmZmZmZmZmZmZmZmZmZmAAAAAAABBQkNERUZHSElKS0xNTk9QRJJTVFVWV32ZWltceJ5" \
                "fYGFzo2Rlb4oCAAQBAEBAAAVAICAgICAgICAgAAAAAAAAAAAAAAAAAAAAAD6AOgDAAAAAAEA")

typedef struct Stream {
    const char *buffer;
    int size, count, stride;
    const char *mode, *filter, *type;
    int component_type;
} Stream;

// Stream i becomes accessor i. The file that the fallback buffer names does not exist.
static void write_meshopt(const char *prefix, const Stream *streams, int count,
                          const char *primitives) {
    char *parts[3];
    size_t sizes[3];
    FILE *buffers = open_memstream(&parts[0], &sizes[0]);
    FILE *views = open_memstream(&parts[1], &sizes[1]);
    FILE *accessors = open_memstream(&parts[2], &sizes[2]);
    for (int i = 0; i < count; i++) {
        const Stream *s = &streams[i];
        fprintf(buffers, ",%s", s->buffer);
        fprintf(views,
                ",{'buffer':0,'byteLength':%d,'byteStride':%d,'extensions':{"
                "'%s_meshopt_compression':{'buffer':%d,'byteLength':%d,'count':%d,'byteStride':%d,"
                "'mode':'%s','filter':'%s'}}}",
                s->count * s->stride, s->stride, prefix, i + 1, s->size, s->count, s->stride,
                s->mode, s->filter);
        fprintf(accessors,
                ",{'bufferView':%d,'count':%d,'type':'%s','componentType':%d,'normalized':%s}", i,
                s->count, s->type, s->component_type, s->component_type < 5122 ? "true" : "false");
    }
    fclose(buffers), fclose(views), fclose(accessors);
    write_json("model.gltf",
               "{'asset':{},'extensionsRequired':['%s_meshopt_compression'],'nodes':[{'mesh':0}],"
               "'buffers':[{'byteLength':999,'uri':'absent.bin','extensions':{"
               "'%s_meshopt_compression':{'fallback':true}}}%s],"
               "'bufferViews':[%s],'accessors':[%s],'meshes':[{'primitives':[%s]}]}",
               prefix, prefix, parts[0], parts[1] + 1, parts[2] + 1, primitives);
    for (int i = 0; i < 3; i++) free(parts[i]);
}

// One stream serves as positions, as a target and as keys.
TEST(meshopt_holds_targets_and_keys) {
    const Stream positions = {EXPONENTIAL, 75, 3, 12, "ATTRIBUTES", "EXPONENTIAL", "VEC3", 5126};
    write_meshopt("EXT", &positions, 1, "{'attributes':{'POSITION':0},'targets':[{'POSITION':0}]}");
    json_t *root = json_load_file("model.gltf", 0, NULL);
    json_array_append_new(
        json_object_get(root, "accessors"),
        json_pack("{sisssi}", "componentType", 5126, "type", "SCALAR", "count", 3));
    json_object_set_new(json_array_get(json_object_get(root, "nodes"), 0), "weights",
                        json_pack("[i]", 1));
    json_object_set_new(root, "animations",
                        json_pack("[{s[{sis{siss}}]s[{sisi}]}]", "channels", "sampler", 0, "target",
                                  "node", 0, "path", "translation", "samplers", "input", 1,
                                  "output", 0));
    json_dump_file(root, "model.gltf", 0);
    json_decref(root);
    load("model.gltf");
    play("animation0", 0);
    assert_near(clip_named("animation0").tracks->values[3], 1.5);
    assert_near(corner_of(NULL, 1).position.x, 3);
}

TEST(meshopt_modes_and_filters_are_decoded) {
    const Stream streams[] = {
        {EXPONENTIAL, 75, 3, 12, "ATTRIBUTES", "EXPONENTIAL", "VEC3", 5126},
        {OCTAHEDRAL, 48, 3, 4, "ATTRIBUTES", "OCTAHEDRAL", "VEC3", 5120},
        {TRIANGLE, 20, 3, 2, "TRIANGLES", "NONE", "SCALAR", 5123},
        {SEQUENCE, 7, 2, 4, "INDICES", "NONE", "SCALAR", 5125},
        {COLORS, 46, 3, 4, "ATTRIBUTES", "COLOR", "VEC4", 5121},
    };
    write_meshopt("EXT", streams, 3, "{'attributes':{'POSITION':0,'NORMAL':1},'indices':2}");
    load("model.gltf");
    // The codec may rotate a triangle.
    assert_vec3(corner_of(NULL, 0).position, 0, 0, 0);
    assert_vec3(corner_of(NULL, 0).normal, 0, 0, -1);
    assert_vec3(corner_of(NULL, 1).position, 0, -2, 0);
    assert_vec3(corner_of(NULL, 2).position, 1.5, 0, 0);

    write_meshopt("KHR", streams, 5, "{'attributes':{'POSITION':0},'indices':3,'mode':1}");
    load("model.gltf");
    assert_vec3(corner_of(NULL, 0).position, 0, -2, 0);
    write_meshopt("KHR", streams, 5, "{'attributes':{'POSITION':0,'COLOR_0':4}}");
    load("model.gltf");
    const float colors[][4] = {{1, 0, 0, 1}, {0.2f, 0.4f, 0.8f, 0.6f}, {0}};
    for (size_t i = 0; i < 12; i++)
        assert_true(fabsf(corner_of(NULL, i / 4).color[i % 4] - colors[i / 4][i % 4]) < 0.025f);
}

#define POINTS "{'attributes':{'POSITION':0},'mode':0}"

TEST(meshopt_version_1_is_decoded) {
    const Stream streams[] = {{FLOATS, 143, 40, 12, "ATTRIBUTES", "NONE", "VEC3", 5126},
                              {SHORTS, 114, 40, 8, "ATTRIBUTES", "NONE", "VEC3", 5123}};
    write_meshopt("KHR", streams, 2, "{'attributes':{'POSITION':0,'NORMAL':1},'mode':0}");
    load("model.gltf");
    for (int i = 0; i < 40; i++) {
        assert_vec3(corner_of(NULL, i).position, i / 4.0, i * i * 7 % 23, i % 9 ? 2 : -1);
        assert_vec3(corner_of(NULL, i).normal, 250 + 3 * i, 1000 - i * i % 300, i >> 2);
    }
    for (Stream cut = streams[0]; --cut.size > 0;) {
        write_meshopt("KHR", &cut, 1, POINTS);
        assert_load_fails("model.gltf", LIMN_ERROR_FORMAT, "the compressed data is damaged");
    }
}

TEST(meshopt_errors_name_the_view) {
    const struct {
        Stream stream;
        const char *message;
    } cases[] = {
        {{FLOATS, 143, 40, 12, "ZIP", "NONE", "VEC3", 5126}, "its mode 'ZIP' is unknown"},
        {{FLOATS, 143, 40, 12, "ATTRIBUTES", "COLOR", "VEC3", 5126}, "do not suit"},
        {{FLOATS, 143, 40, 2, "TRIANGLES", "NONE", "VEC3", 5126}, "do not suit"},
        {{FLOATS, 143, 99999999, 12, "ATTRIBUTES", "NONE", "VEC3", 5126}, "143 bytes cannot hold"},
        {{FLOATS, 144, 40, 12, "ATTRIBUTES", "NONE", "VEC3", 5126}, "it ends at byte 144"},
        {{EXPONENTIAL, 70, 3, 12, "ATTRIBUTES", "NONE", "VEC3", 5126}, "damaged"},
    };
    for (size_t i = 0; i < LM_COUNT(cases); i++) {
        write_meshopt("KHR", &cases[i].stream, 1, POINTS);
        assert_load_fails("model.gltf", LIMN_ERROR_FORMAT, cases[i].message);
        assert_error_says("bufferViews[0].extensions.KHR_meshopt_compression");
    }
}

// A square of side 2 that faces +Z. Attribute 1 is its colour: 255, 51, 0.
#define SQUARE                                                                                     \
    BUFFER(115, "RFJBQ08CAgEBAAAABAIBAgAAAR//ARH/AREC/"                                            \
                "wAAAAAAAQAJAwAAAgECAgMBAQEBAQEAAwMBMAEQAwAogpgAAAAAAP8HAAAAAAAAAAAAAAAAAAAAAABAC" \
                "wEBAQECZ1k1VQX/j1UFBLvIjYAAAAAA/wAAAA==")

static void write_draco(int size, int color_id) {
    write_json("model.gltf",
               "{'asset':{},'extensionsRequired':['KHR_draco_mesh_compression'],"
               "'buffers':[" SQUARE "],'bufferViews':[{'buffer':0,'byteLength':%d}],"
               "'accessors':[{'componentType':5126,'type':'VEC3','count':4},"
               "{'componentType':5121,'normalized':true,'type':'VEC3','count':4},"
               "{'componentType':5123,'type':'SCALAR','count':6}],'nodes':[{'mesh':0}],"
               "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'COLOR_0':1},'indices':2,"
               "'extensions':{'KHR_draco_mesh_compression':{'bufferView':0,"
               "'attributes':{'POSITION':0,'COLOR_0':%d}}}}]}]}",
               size, color_id);
}

TEST(draco_stands_in_for_the_accessors) {
    write_draco(115, 1);
    load("model.gltf");
    assert_int_equal(scene_info().triangles, 2);
    assert_vec3(scene_info().high, 2, 2, 0);
    for (size_t i = 0; i < 6; i += 3) {
        Vec3 a = corner_of(NULL, i).position, b = corner_of(NULL, i + 1).position;
        Vec3 area = vec3_cross(vec3_sub(b, a), vec3_sub(corner_of(NULL, i + 2).position, a));
        assert_vec3(area, 0, 0, 4);
        assert_near(corner_of(NULL, i).color[1], 0.2);
        assert_near(corner_of(NULL, i).color[3], 1);
    }
    write_draco(115, 7);
    assert_load_fails("model.gltf", LIMN_ERROR_FORMAT, "the Draco data has no COLOR_0");
    for (int size = 1; size < 115; size++) {
        write_draco(size, 1);
        assert_load_fails("model.gltf", LIMN_ERROR_FORMAT, "primitives[0]: its Draco data cannot");
    }
}

int run_compression_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(meshopt_holds_targets_and_keys),    CASE(meshopt_modes_and_filters_are_decoded),
        CASE(meshopt_version_1_is_decoded),      CASE(meshopt_errors_name_the_view),
        CASE(draco_stands_in_for_the_accessors),
    };
    return cmocka_run_group_tests_name("compression", tests, NULL, NULL);
}
