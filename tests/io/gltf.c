#include "fixture.h"

#include <locale.h>

// clang-format off
static const struct {
    float positions[4][3];
    struct { int16_t position[3], padding; int8_t normal[4]; uint8_t color[4]; uint16_t uv[2]; } packed[3];
    uint16_t indices[4];
    uint8_t sparse_indices[4];
    float sparse_value[3];
} buffer = {
    {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}},
    {{{-300, 0, 0}, 0, {-128, 0, 0}, {255, 51, 0, 102}, {65535, 13107}},
     {{7, 0, 0},    0, {0, 127, 0},  {0},               {0}},
     {{0, 7, 0},    0, {0, 0, 127},  {0},               {0}}},
    {3, 2, 1, 0},
    {1, 200},
    {5, 6, 7},
};

// A test's own members come last, and replace these.
static const char document[] =
    "{'asset':{'version':'2.0'}, 'buffers':[{'uri':'data.bin','byteLength':132}],"
    "'bufferViews':[{'buffer':0,'byteLength':48},"
    "  {'buffer':0,'byteOffset':48,'byteLength':60,'byteStride':20},"
    "  {'buffer':0,'byteOffset':108,'byteLength':24}],"
    "'accessors':[{'bufferView':0,'componentType':5126,'type':'VEC3','count':4},"
    "  {'bufferView':2,'componentType':5123,'type':'SCALAR','count':3},"
    "  {'bufferView':1,'componentType':5122,'type':'VEC3','count':3},"
    "  {'bufferView':1,'byteOffset':8,'componentType':5120,'normalized':true,'type':'VEC3','count':3},"
    "  {'bufferView':1,'byteOffset':12,'componentType':5121,'normalized':true,'type':'VEC4','count':3},"
    "  {'bufferView':1,'byteOffset':16,'componentType':5123,'normalized':true,'type':'VEC2','count':3}],"
    "'images':[{'uri':'leaf.png'}], 'textures':[{'source':0}], 'materials':[{}],"
    "'meshes':[{'primitives':[{'attributes':{'POSITION':0},'material':0}]}], 'nodes':[{'mesh':0}]";
// clang-format on

#define MESH(primitives) "'meshes':[{'primitives':[" primitives "]}]"
#define POSITIONS(members) "'accessors':[{'componentType':5126,'type':'VEC3'," members "}]"
#define SPARSE(count)                                                                              \
    "'sparse':{'count':" #count ",'indices':{'bufferView':2,'byteOffset':8,'componentType':5121}," \
    "'values':{'bufferView':2,'byteOffset':12}}"

static void write_gltf(const char *members) {
    write_bytes("data.bin", &buffer, sizeof buffer);
    write_pixel("leaf.png", 0x10203040);
    write_json("model.gltf", "%s%s%s}", document, *members ? "," : "", members);
}

static void load_gltf(const char *members) {
    write_gltf(members);
    load("model.gltf");
}

static limn_material_desc load_material(const char *properties) {
    char members[1024];
    snprintf(members, sizeof members, "'materials':[{%s}]", properties);
    load_gltf(members);
    return material_of(NULL, 0);
}

// ---- Geometry ----------------------------------------------------------------------------------

TEST(strided_and_quantized_accessors_are_converted) {
    load_gltf("'extensionsRequired':['KHR_mesh_quantization']," MESH(
        "{'attributes':{'POSITION':2,'NORMAL':3,'COLOR_0':4,'TEXCOORD_1':5}}"));
    Corner corner = corner_of(NULL, 0);
    assert_vec3(corner.position, -300, 0, 0);
    assert_vec3(corner.normal, -1, 0, 0);
    assert_near(corner.color[1], 0.2);
    assert_near(corner.color[3], 0.4);
    assert_near(corner.second_uv[1], 0.2);
    assert_vec3(corner_of(NULL, 2).normal, 0, 0, 1);
}

TEST(sparse_values_replace_stored_ones_or_zeros) {
    load_gltf(POSITIONS("'count':3,'bufferView':0," SPARSE(1)));
    assert_vec3(corner_of(NULL, 1).position, 5, 6, 7);
    assert_vec3(corner_of(NULL, 2).position, 0, 1, 0);
    load_gltf(POSITIONS("'count':3," SPARSE(1)));
    assert_vec3(corner_of(NULL, 1).position, 5, 6, 7);
    assert_vec3(corner_of(NULL, 2).position, 0, 0, 0);
}

TEST(strips_and_fans_keep_their_winding) {
    load_gltf(
        MESH("{'attributes':{'POSITION':0},'mode':5},{'attributes':{'POSITION':0},'mode':1},"
             "{'attributes':{'POSITION':0},'mode':0},{'attributes':{'POSITION':0},'mode':6}"));
    limn_mesh_desc mesh = mesh_of(NULL);
    uint32_t expected[] = {0, 1, 2, 1, 3, 2, 0, 1, 2, 0, 2, 3};
    assert_int_equal(mesh.triangle_count, 4);
    assert_memory_equal(mesh.indices, expected, sizeof expected);
    assert_int_equal(mesh.vertex_count, 4);
    assert_null(mesh.normals);
    assert_true(scene_info().lines == 2 && scene_info().points == 4 && warning_count == 0);
}

TEST(primitives_merge_into_one_mesh) {
    load_gltf("'materials':[{'name':'paint'}], 'nodes':[{'mesh':0},{'mesh':0}]," MESH(
        "{'attributes':{'POSITION':0},'indices':1},"
        "{'attributes':{'POSITION':2,'NORMAL':3,'COLOR_0':4},'material':0}"));
    assert_int_equal(scene_info().meshes, 1);
    assert_int_equal(mesh_of("node1").vertex_count, 6);
    Corner bare = corner_of(NULL, 0);
    assert_vec3(bare.position, 1, 1, 0);
    assert_vec3(bare.normal, 0, 0, 0);
    assert_near(bare.color[2], 1);
    assert_vec3(corner_of(NULL, 4).position, 7, 0, 0);
    assert_string_equal(material_of(NULL, 1).name, "paint");
    assert_rgb(material_of(NULL, 0).base_color, 1, 1, 1);
    assert_false(material_of(NULL, 0).two_sided);
}

TEST(tangents_need_normals) {
    load_gltf(MESH("{'attributes':{'POSITION':2,'NORMAL':3,'TANGENT':4}}"));
    assert_near(mesh_of(NULL).tangents[1], 0.2);
    load_gltf(MESH("{'attributes':{'POSITION':2,'TANGENT':4}}"));
    assert_null(mesh_of(NULL).tangents);
}

TEST(morph_targets_take_the_weights_of_the_node_or_the_mesh) {
    load_gltf(
        "'nodes':[{'mesh':0,'weights':[0,-1]},{'mesh':0}], 'meshes':[{'weights':[0.5,2],"
        "'primitives':[{'attributes':{'POSITION':2},'targets':[{'POSITION':2},{'POSITION':0}]},"
        "{'attributes':{'POSITION':2},'targets':[{},{}]}]}]");
    assert_vec3(corner_of("node0", 1).position, 6, 0, 0);
    assert_vec3(corner_of("node1", 1).position, 7 + 3.5 + 2, 0, 0);
    assert_vec3(corner_of("node1", 4).position, 7, 0, 0);
    write_gltf("'meshes':[{'weights':[1],'primitives':[{'attributes':{'POSITION':0},'indices':1,"
               "'targets':[{'POSITION':2}]}]}]");
    assert_load_fails("model.gltf", LIMN_ERROR_FORMAT, "accessors[2]: a morph target has fewer");
}

// ---- Scenes ------------------------------------------------------------------------------------

TEST(nodes_compose_in_double_precision) {
    load_gltf("'scene':1, 'scenes':[{'nodes':[3]},{'nodes':[1]}], 'nodes':["
              "{'name':'leaf','mesh':0,'translation':[0.001,0,0],'rotation':[0,0,0.7071,0.7071],"
              "'scale':[-2,1,1]},"
              "{'children':[0,2],'matrix':[1,0,0,0, 0,1,0,0, 0,0,1,0, 5000000,0,0,1]},"
              "{'mesh':0}, {'mesh':0}]");
    assert_int_equal(scene_info().instances, 2);
    assert_vec3(corner_of("leaf", 1).position, 5000000.001, -2, 0);
}

TEST(a_skinned_mesh_follows_its_joints_and_not_its_node) {
    write_bytes("bind.bin", (float[16]){2, [5] = 2, [10] = 2, [13] = -1, [15] = 1}, 64);
    load_gltf("'buffers':[{'uri':'data.bin','byteLength':48},{'uri':'bind.bin','byteLength':64}],"
              "'bufferViews':[{'buffer':0,'byteLength':48},{'buffer':1,'byteLength':64}],"
              "'accessors':[{'bufferView':0,'componentType':5126,'type':'VEC3','count':3},"
              "{'bufferView':1,'componentType':5126,'type':'MAT4','count':1}],"
              "'skins':[{'joints':[1],'inverseBindMatrices':1}],"
              "'nodes':[{'mesh':0,'skin':0,'translation':[9,9,9]},{'translation':[0,1,5]}]");
    assert_vec3(corner_of(NULL, 1).position, 2, 0, 5);
}

#define INSTANCED(attributes)                                                                      \
    "'nodes':[{'mesh':0,'translation':[0,0,10],'extensions':{'EXT_mesh_gpu_instancing':"           \
    "{'attributes':{" attributes "}}}}]"

TEST(gpu_instances_are_placed_within_their_node) {
    load_gltf("'extensionsRequired':['EXT_mesh_gpu_instancing']," INSTANCED(
        "'TRANSLATION':2,'ROTATION':4,'SCALE':2,'_ID':0"));
    assert_int_equal(scene_info().instances, 3);
    assert_int_equal(scene_info().meshes, 1);
    assert_int_equal(warning_count, 0);
    // The quaternion (1, 0.2, 0, 0.4) takes the X axis to (14, 5, -2) / 15.
    limn_transform first = instance_named(NULL).transform;
    assert_vec3(transform_column(&first, 3), -300, 0, 10);
    assert_true(vec3_length(vec3_sub(transform_column(&first, 0), (Vec3){-280, -100, 40})) < 1e-3);

    write_gltf(INSTANCED("'TRANSLATION':0,'SCALE':2"));
    assert_load_fails("model.gltf", LIMN_ERROR_FORMAT, "SCALE has 3 elements");
    write_gltf("'accessors':[{'bufferView':0,'componentType':5126,'type':'VEC3','count':4},"
               "{'componentType':5126,'type':'VEC3','count':4000000000}]," INSTANCED("'SCALE':1"));
    assert_load_fails("model.gltf", LIMN_ERROR_FORMAT, "claim 4000000000 instances");
}

TEST(a_deep_hierarchy_needs_no_stack) {
    enum { DEPTH = 100000 };
    write_gltf("");
    size_t size;
    char *start = (char *)read_bytes("model.gltf", &size);
    FILE *file = fopen("deep.gltf", "w");
    fprintf(file, "%.*s", (int)size - 2, start);
    for (int i = 0; i < DEPTH; i++)
        fprintf(file, ",{\"children\":[%d],\"translation\":[1,0,0]}", i);
    fputs("]}", file);
    fclose(file);
    free(start);
    load("deep.gltf");
    assert_vec3(corner_of(NULL, 0).position, DEPTH, 0, 0);
}

TEST(cameras_follow_their_nodes) {
    load_gltf(
        "'cameras':[{'name':'lens','type':'perspective','perspective':{'yfov':0.5,'znear':0.1}},"
        "{'type':'orthographic','orthographic':{'xmag':1,'ymag':3,'znear':0,'zfar':50}},"
        "{'type':'perspective','perspective':{'yfov':0,'znear':1}}],"
        "'nodes':[{'camera':0,'translation':[1,2,3],'rotation':[0,1,0,1],'scale':[5,5,5]},"
        "{'camera':1},{'camera':2},{'mesh':0}]");
    limn_camera_desc camera;
    assert_int_equal(limn_get_camera(scene, limn_find_camera(scene, "lens"), &camera), LIMN_OK);
    assert_vec3(camera.eye, 1, 2, 3);
    assert_vec3(camera.target, 0, 2, 3);
    assert_vec3(camera.up, 0, 1, 0);
    assert_near(camera.fov, 28.647890);
    assert_near(camera.near_plane, 0.1);
    assert_int_equal(limn_get_camera(scene, limn_find_camera(scene, "camera1"), &camera), LIMN_OK);
    assert_near(camera.ortho_height, 6);
    assert_near(camera.far_plane, 50);
    assert_warned("cameras[2]");
}

#define LIGHT(index) "'extensions':{'KHR_lights_punctual':{'light':" #index "}}"

TEST(lights_shine_along_their_nodes) {
    load_gltf("'extensions':{'KHR_lights_punctual':{'lights':[{'type':'directional'},"
              "{'type':'point','color':[1,0.5,0],'intensity':40,'range':7},"
              "{'type':'spot','spot':{'innerConeAngle':0.5}},{'type':'area'}]}},"
              "'nodes':[{" LIGHT(0) "},{'name':'bulb','translation':[1,2,3],'scale':[5,5,5]," LIGHT(
                  1) "},"
                     "{'rotation':[0,1,0,1]," LIGHT(2) "},{'mesh':0," LIGHT(3) "}]");
    assert_vec3(light_named("light0").direction, 0, 0, 1);
    limn_light_desc bulb = light_named("bulb"), spot = light_named("light2");
    assert_vec3(bulb.position, 1, 2, 3);
    assert_rgb(bulb.intensity, 40, 20, 0);
    assert_near(bulb.range, 7);
    assert_vec3(spot.direction, -1, 0, 0);
    assert_near(spot.inner_angle, 28.647890);
    assert_near(spot.outer_angle, 45);
    assert_warned("lights[3]: its type");

    clear_scene();
    limn_load_desc doubled = {.transform = limn_scaling((Vec3){2, 2, 2})};
    assert_int_equal(limn_load(scene, "model.gltf", &doubled), LIMN_OK);
    assert_rgb(light_named("bulb").intensity, 160, 80, 0);
}

// ---- Materials ---------------------------------------------------------------------------------

TEST(maps_take_their_sampler_and_transform) {
    load_gltf("'samplers':[{'magFilter':9728,'wrapS':33071,'wrapT':33648},{'minFilter':9985}],"
              "'textures':[{'source':0,'sampler':0},{'source':0,'sampler':1}],"
              "'materials':[{'doubleSided':true,'emissiveFactor':[1,0.5,0],"
              "'emissiveTexture':{'index':1},"
              "'extensions':{'KHR_materials_emissive_strength':{'emissiveStrength':4}},"
              "'pbrMetallicRoughness':{'baseColorTexture':{'index':0,'extensions':"
              "{'KHR_texture_transform':{'offset':[5,6],'scale':[2,3],'rotation':1.570796327,"
              "'texCoord':1}}}}}]");
    limn_material_desc material = material_of(NULL, 0);
    limn_map map = material.base_color_map;
    assert_int_equal(map.filter, LIMN_FILTER_NEAREST);
    assert_int_equal(map.wrap_u, LIMN_WRAP_CLAMP);
    assert_int_equal(map.wrap_v, LIMN_WRAP_MIRROR);
    assert_int_equal(map.uv_set, 1);
    float expected[] = {0, 3, 5, -2, 0, 6};
    for (int i = 0; i < 6; i++) assert_near(map.transform[i], expected[i]);
    assert_int_equal(material.emission_map.filter, LIMN_FILTER_BILINEAR);
    assert_rgb(material.emission, 4, 2, 0);
    assert_true(material.two_sided);
    assert_int_equal(scene_info().textures, 1);
}

#define LEAF_MAP "'pbrMetallicRoughness':{'baseColorTexture':{'index':0}}"
#define ALPHA(value) "'pbrMetallicRoughness':{'baseColorFactor':[1,1,1," #value "]}"
#define EXTENSION(name, members) "'extensions':{'KHR_materials_" name "':{" members "}}"

TEST(alpha_modes_are_kept) {
    assert_int_equal(load_material(LEAF_MAP).alpha_mode, LIMN_ALPHA_OPAQUE);
    limn_material_desc blend = load_material("'alphaMode':'BLEND'," ALPHA(0.3));
    assert_int_equal(blend.alpha_mode, LIMN_ALPHA_BLEND);
    assert_near(blend.alpha, 0.3);
    assert_int_equal(warning_count, 0);
    limn_material_desc mask = load_material("'alphaMode':'MASK','alphaCutoff':0.25," ALPHA(0.75));
    assert_near(mask.alpha_cutoff, 0.25);
    assert_near(mask.alpha, 0.75);
}

static void assert_reads_leaf(limn_map map, limn_channel channel) {
    assert_int_equal(first_texel(map), 0x10203040);
    assert_int_equal(map.channel, channel);
}

TEST(metallic_roughness_gives_both_shading_models) {
    limn_material_desc plain = load_material("");
    assert_true(plain.metallic == 1 && plain.roughness == 1 && plain.ior == 1.5 && !plain.solid);
    assert_rgb(plain.highlight, 0, 0, 0);
    limn_material_desc gold = load_material(
        "'pbrMetallicRoughness':{'baseColorFactor':[1,0.5,0,1],'roughnessFactor':0.5}");
    assert_rgb(gold.highlight, 0.75, 0.375, 0);
    assert_near(gold.shininess, 30);

    limn_material_desc mapped = load_material(
        "'normalTexture':{'index':0,'scale':-2},"
        "'pbrMetallicRoughness':{'metallicFactor':0.25,'metallicRoughnessTexture':{'index':0}}");
    assert_reads_leaf(mapped.metallic_map, LIMN_CHANNEL_BLUE);
    assert_reads_leaf(mapped.roughness_map, LIMN_CHANNEL_GREEN);
    assert_reads_leaf(mapped.normal_map, LIMN_CHANNEL_RED);
    assert_true(mapped.metallic == 0.25 && mapped.normal_scale == -2);
    assert_near(mapped.shininess, limn_default_material().shininess);
}

TEST(layers_take_their_factors_and_channels) {
    limn_material_desc m = load_material(
        "'extensions':{'KHR_materials_ior':{'ior':2},"
        "'KHR_materials_specular':{'specularFactor':0.5,'specularTexture':{'index':0},"
        "'specularColorFactor':[3,2,1],'specularColorTexture':{'index':0}},"
        "'KHR_materials_clearcoat':{'clearcoatFactor':0.75,'clearcoatTexture':{'index':0},"
        "'clearcoatRoughnessFactor':0.25,'clearcoatRoughnessTexture':{'index':0},"
        "'clearcoatNormalTexture':{'index':0,'scale':3}},"
        "'KHR_materials_sheen':{'sheenColorFactor':[1,0.5,0],'sheenColorTexture':{'index':0},"
        "'sheenRoughnessFactor':0.125,'sheenRoughnessTexture':{'index':0}}}");
    assert_true(m.ior == 2 && m.specular == 0.5 && m.clearcoat == 0.75);
    assert_true(m.clearcoat_roughness == 0.25 && m.clearcoat_normal_scale == 3);
    assert_near(m.sheen_roughness, 0.125);
    assert_rgb(m.specular_color, 3, 2, 1);
    assert_rgb(m.sheen_color, 1, 0.5, 0);
    assert_reads_leaf(m.specular_map, LIMN_CHANNEL_ALPHA);
    assert_reads_leaf(m.specular_color_map, LIMN_CHANNEL_RED);
    assert_reads_leaf(m.clearcoat_map, LIMN_CHANNEL_RED);
    assert_reads_leaf(m.clearcoat_roughness_map, LIMN_CHANNEL_GREEN);
    assert_reads_leaf(m.clearcoat_normal_map, LIMN_CHANNEL_RED);
    assert_reads_leaf(m.sheen_color_map, LIMN_CHANNEL_RED);
    assert_reads_leaf(m.sheen_roughness_map, LIMN_CHANNEL_ALPHA);
}

TEST(thickness_makes_a_solid_that_absorbs) {
    limn_material_desc sheet = load_material(
        EXTENSION("transmission", "'transmissionFactor':0.5,'transmissionTexture':{'index':0}"));
    assert_true(sheet.transmission == 0.5 && !sheet.solid);
    assert_reads_leaf(sheet.transmission_map, LIMN_CHANNEL_RED);
    limn_material_desc solid = load_material(EXTENSION(
        "volume", "'thicknessFactor':0.1,'attenuationDistance':2,'attenuationColor':[1,0.5,0.25]"));
    assert_true(solid.solid && solid.two_sided);
    assert_rgb(solid.absorption, 0, log(2) / 2, log(2));
    assert_rgb(load_material(EXTENSION("volume", "'thicknessFactor':1,'attenuationColor':[0,0,0]"))
                   .absorption,
               0, 0, 0);
}

TEST(factors_out_of_range_are_clamped) {
    limn_material_desc m =
        load_material("'emissiveFactor':[1e300,-1,0], 'normalTexture':{'index':0,'scale':1e300},"
                      "'pbrMetallicRoughness':{'baseColorFactor':[2,-1,0,9],'metallicFactor':-1,"
                      "'roughnessFactor':1.01}, 'extensions':{'KHR_materials_ior':{'ior':0.5},"
                      "'KHR_materials_volume':{'thicknessFactor':1,'attenuationDistance':1e-300,"
                      "'attenuationColor':[0,2,1]}}");
    assert_rgb(m.base_color, 1, 0, 0);
    assert_true(m.alpha == 1 && m.metallic == 0 && m.roughness == 1 && m.ior == 1);
    assert_true(load_material(EXTENSION("ior", "'ior':0")).ior > 100);
}

TEST(other_shading_models_are_converted) {
    assert_int_equal(load_material(EXTENSION("unlit", "")).shader, LIMN_SHADER_TEXTURE);
    limn_material_desc glossy = load_material(EXTENSION(
        "pbrSpecularGlossiness", "'glossinessFactor':0.75,'specularFactor':[0.2,0.1,0],"
                                 "'diffuseFactor':[0.1,0.2,0.3,1],'diffuseTexture':{'index':0}"));
    assert_rgb(glossy.base_color, 0.1, 0.2, 0.3);
    assert_reads_leaf(glossy.base_color_map, LIMN_CHANNEL_RED);
    assert_rgb(glossy.specular_color, 5, 2.5, 0);
    assert_true(glossy.metallic == 0 && glossy.roughness == 0.25 && glossy.specular == 1);

    limn_material_desc mapped = load_material(
        LEAF_MAP "," EXTENSION("pbrSpecularGlossiness",
                               "'glossinessFactor':0.25,'specularGlossinessTexture':{'index':0}"));
    assert_true(mapped.gloss_map && mapped.roughness == 0.75 && mapped.metallic == 0);
    assert_rgb(mapped.specular_color, 25, 25, 25);
    assert_reads_leaf(mapped.specular_color_map, LIMN_CHANNEL_RED);
    assert_reads_leaf(mapped.roughness_map, LIMN_CHANNEL_ALPHA);
    assert_false(mapped.base_color_map.texture.generation); // the fallback is not shown
}

// ---- Containers and errors ---------------------------------------------------------------------

TEST(uris_may_be_escaped_literal_or_data) {
    const char *names[][2] = {{"a b.bin", "a%20b.bin"},
                              {"a b.bin", "a b.bin"},
                              {"é.bin", "%C3%a9.bin"},
                              {"é.bin", "é.bin"},
                              {"5%25.bin", "5%25.bin"}};
    for (size_t i = 0; i < LM_COUNT(names); i++) {
        char members[128];
        write_bytes(names[i][0], &buffer, sizeof buffer);
        snprintf(members, sizeof members, "'buffers':[{'uri':'%s','byteLength':132}]", names[i][1]);
        load_gltf(members);
    }
    load_gltf("'buffers':[{'byteLength':10,'uri':'data:application/gltf-buffer;base64,"
              "AQIDBAUG+/8JAA=='}], 'bufferViews':[{'buffer':0,'byteLength':9}],"
              "'accessors':[{'bufferView':0,'componentType':5121,'type':'VEC3','count':3}]");
    assert_vec3(corner_of(NULL, 0).position, 1, 2, 3);
    assert_vec3(corner_of(NULL, 2).position, 251, 255, 9);
}

static void write_glb_chunk(FILE *file, const char *type, const void *bytes, size_t size) {
    fwrite(&(uint32_t){(uint32_t)size}, 4, 1, file);
    fwrite(type, 1, 4, file);
    fwrite(bytes, 1, size, file);
}

TEST(glb_holds_buffer_and_image) {
    size_t json_size, image_size, glb_size;
    write_gltf("");
    uint8_t *image = read_bytes("leaf.png", &image_size), binary[256] = {0};
    memcpy(binary, &buffer, 48);
    memcpy(binary + 48, image, image_size);
    write_gltf(
        "'buffers':[{'byteLength':256}], 'images':[{'bufferView':1}], 'materials':[{" LEAF_MAP
        "}], 'bufferViews':[{'buffer':0,'byteLength':48},"
        "{'buffer':0,'byteOffset':48,'byteLength':208}]");
    uint8_t *json = read_bytes("model.gltf", &json_size);

    FILE *file = fopen("binary.obj", "wb");
    fwrite("glTF\2\0\0\0", 1, 8, file);
    fwrite(&(uint32_t){(uint32_t)(12 + 24 + json_size + 1 + sizeof binary + 4)}, 4, 1, file);
    write_glb_chunk(file, "JSON", json, json_size + 1);
    write_glb_chunk(file, "BIN", binary, sizeof binary);
    write_glb_chunk(file, "MORE", "more", 4);
    fclose(file);
    load("binary.obj");
    assert_vec3(corner_of(NULL, 1).position, 1, 0, 0);
    assert_int_equal(first_texel(material_of(NULL, 0).base_color_map), 0x10203040);

    uint8_t *glb = read_bytes("binary.obj", &glb_size);
    write_bytes("short.glb", glb, glb_size - 20);
    assert_load_fails("short.glb", LIMN_ERROR_FORMAT, "cut short");
    glb[14] = 1;
    write_bytes("chunk.glb", glb, glb_size);
    assert_load_fails("chunk.glb", LIMN_ERROR_FORMAT, "byte 12: a GLB chunk");
    free(glb);
    free(json);
    free(image);
}

TEST(gltf_errors_name_the_place_and_the_cause) {
    const char *cases[][2] = {
        {"'nodes':[{'mesh':0},{'mesh':1}]", "nodes[1].mesh: index 1 is out of range"},
        {"'nodes':[{'mesh':-1}]", "nodes[0].mesh: expected a whole number"},
        {"'nodes':[{'scale':[1,1]}]", "nodes[0].scale: expected 3 numbers"},
        {"'nodes':[7]", "nodes[0]: expected an object"},
        {"'nodes':[{'children':[0]}]", "nodes[0]: the node is its own ancestor"},
        {"'nodes':[{'children':[1]},{'children':[0]}]", "cycle"},
        {"'nodes':[{'children':[1]},{'children':[2]},{'children':[1]}]", "nodes[2].children[0]"},
        {"'nodes':[{'scale':[1e300,1,1],'children':[1]},{'scale':[1e300,1,1]}]", "not finite"},
        {"'scene':0", "scene: index 0 is out of range"},
        {POSITIONS("'count':5,'bufferView':0"), "accessors[0]: 5 elements from byte 0 do not fit"},
        {POSITIONS("'count':4611686018427387904,'bufferView':0"), "accessors[0].count"},
        {POSITIONS("'count':4294967296,'bufferView':0"), "too large"},
        {POSITIONS("'count':1000000000"), "without a bufferView"},
        {POSITIONS("'count':1," SPARSE(1)), "accessors[0].sparse.indices: index 1 is out of range"},
        {POSITIONS("'count':300," SPARSE(2)), "accessors[0].sparse.values: 2 elements"},
        {MESH("{'attributes':{'POSITION':2},'indices':1}"),
         "primitives[0]: index 3 is out of range"},
        {MESH("{'attributes':{'POSITION':0,'NORMAL':3}}"), "NORMAL has 3 elements"},
        {MESH("{'attributes':{'POSITION':5}}"), "accessors[5]: its type is 'VEC2'"},
        {"'bufferViews':[{'buffer':0,'byteOffset':100,'byteLength':48}]",
         "bufferViews[0]: it ends"},
        {"'bufferViews':[{'buffer':0,'byteLength':48,'byteStride':4}]", "byteStride"},
        {"'buffers':[{'uri':'data.bin','byteLength':999}]", "buffers[0]: 'data.bin' is cut short"},
        {"'buffers':[{'uri':'data:;base64,A*','byteLength':1}]", "buffers[0]: the data URI"},
        {"\n'nodes':[", "line 2, column"},
    };
    for (size_t i = 0; i < LM_COUNT(cases); i++) {
        write_gltf(cases[i][0]);
        assert_load_fails("model.gltf", LIMN_ERROR_FORMAT, cases[i][1]);
    }
    write_gltf("'buffers':[{'uri':'gone.bin','byteLength':1}]");
    assert_load_fails("model.gltf", LIMN_ERROR_FILE, "buffers[0]: 'gone.bin': not found");
    write_gltf("'extensionsRequired':['KHR_materials_unlit','ACME_one','ACME_two']");
    assert_load_fails("model.gltf", LIMN_ERROR_UNSUPPORTED, "support ACME_one, ACME_two");
    write_gltf("'asset':{'version':'1.0'}");
    assert_load_fails("model.gltf", LIMN_ERROR_UNSUPPORTED, "version 1.0");

    load_gltf("'images':[{'uri':'gone.png'}], 'materials':[{" LEAF_MAP "}]");
    assert_warned("gone.png");
}

TEST(lines_loops_and_strips_become_lists) {
    const struct {
        const char *members;
        size_t count;
        uint32_t indices[8];
    } cases[] = {
        {MESH("{'attributes':{'POSITION':0},'mode':1}"), 2, {0, 1, 2, 3}},
        {MESH("{'attributes':{'POSITION':0},'mode':2}"), 4, {0, 1, 1, 2, 2, 3, 3, 0}},
        {MESH("{'attributes':{'POSITION':0},'mode':3}"), 3, {0, 1, 1, 2, 2, 3}},
        // Vertices 3, 2 and 1, of which the mesh keeps only those in use.
        {MESH("{'attributes':{'POSITION':0},'mode':1,'indices':1}"), 1, {1, 0}},
        {MESH("{'attributes':{'POSITION':0},'mode':2,'indices':1}"), 3, {2, 1, 1, 0, 0, 2}},
    };
    for (size_t i = 0; i < LM_COUNT(cases); i++) {
        load_gltf(cases[i].members);
        assert_int_equal(mesh_of(NULL).line_count, cases[i].count);
        assert_memory_equal(mesh_of(NULL).indices, cases[i].indices, 8 * cases[i].count);
    }
    load_gltf("'nodes':[{'mesh':0},{'mesh':0}]," MESH(
        "{'attributes':{'POSITION':0},'mode':0},"
        "{'attributes':{'POSITION':0},'mode':0,'material':0,'indices':1},"
        "{'attributes':{'POSITION':2},'mode':0}"));
    assert_true(scene_info().meshes == 2 && scene_info().points == 2 * (4 + 3 + 3));
    assert_vec3(corner_of(NULL, 0).position, 1, 1, 0);
    assert_string_equal(material_of(NULL, 0).name, "material0");
}

// Joint 0 stays, joint 1 moves, and joint 2 turns X to Y.
static void write_skin(const char *joints, const char *attributes) {
    const uint8_t values[][3][4] = {{{0, 1}, {2}, {1, 1, 1, 1}},
                                    {{60, 20}, {255}, {9, 9, 9, 9}},
                                    {{0}, {0}, {0, 2}},
                                    {{0}, {0}, {27, 1}}};
    char members[2048];
    write_bytes("skin.bin", values, sizeof values);
#define QUADS(offset)                                                                              \
    ",{'bufferView':1,'byteOffset':" #offset ",'componentType':5121,'type':'VEC4','count':3}"
    snprintf(
        members, sizeof members,
        "'buffers':[{'uri':'data.bin','byteLength':48},{'uri':'skin.bin','byteLength':48}],"
        "'bufferViews':[{'buffer':0,'byteLength':48},{'buffer':1,'byteLength':48}],"
        "'accessors':[{'bufferView':0,'componentType':5126,'type':'VEC3','count':3}" QUADS(0)
            QUADS(12) QUADS(24) QUADS(
                36) "],'skins':[{'joints':[%s]}],"
                    "'nodes':[{'mesh':0,'skin':0},{},{'translation':[0,0,8]},{'rotation':[0,0,1,1]}"
                    "]," MESH(
                        "{'attributes':{'POSITION':0,'NORMAL':0,'JOINTS_0':1,'WEIGHTS_0':2%s}}"),
        joints, attributes);
    write_gltf(members);
}

TEST(joints_blend_by_their_four_largest_weights) {
    write_skin("1,2,3", "");
    load("model.gltf");
    assert_vec3(corner_of(NULL, 0).position, 0, 0, 2);
    assert_vec3(corner_of(NULL, 1).position, 0, 1, 0);
    assert_vec3(corner_of(NULL, 1).normal, 0, 1, 0);
    assert_vec3(corner_of(NULL, 2).position, 0, 1, 8);
    assert_int_equal(warning_count, 0);

    write_skin("1,2,3", ",'JOINTS_1':3,'WEIGHTS_1':4");
    load("model.gltf");
    assert_vec3(corner_of(NULL, 2).position, 0, 1, 4);
    assert_warned("only the strongest 4");
    write_skin("1,2", "");
    assert_load_fails("model.gltf", LIMN_ERROR_FORMAT, "joint 2 is out of range");
}

TEST(a_scene_is_chosen_by_name_or_index) {
    write_gltf("'scenes':[{'nodes':[0]},{'name':'night','nodes':[1]},{'nodes':[2]}],"
               "'nodes':[{'mesh':0},{'mesh':0},{'mesh':0}]");
    const char *choices[][2] = {{NULL, "node0"}, {"night", "node1"}, {"2", "node2"}};
    for (size_t i = 0; i < LM_COUNT(choices); i++) {
        clear_scene();
        limn_load_desc desc = {.scene = choices[i][0]};
        assert_int_equal(limn_load(scene, "model.gltf", &desc), LIMN_OK);
        assert_int_equal(scene_info().instances, 1);
        assert_string_equal(instance_named(NULL).name, choices[i][1]);
    }
    assert_int_equal(limn_load(scene, "model.gltf", &(limn_load_desc){.scene = "3"}),
                     LIMN_ERROR_ARGUMENT);
    assert_error_says("none of its 3 scenes has the name or index '3'");
}

TEST(an_invisible_node_hides_its_children) {
    load_gltf("'nodes':[{'children':[1],'extensions':{'KHR_node_visibility':{'visible':false}}},"
              "{'mesh':0},{'mesh':0,'extensions':{'KHR_node_visibility':{}}}]");
    assert_int_equal(scene_info().instances, 1);
    assert_string_equal(instance_named(NULL).name, "node2");
}

TEST(occlusion_and_thickness_take_their_channels) {
    limn_material_desc m =
        load_material("'occlusionTexture':{'index':0,'strength':0.5,'texCoord':1}," EXTENSION(
            "volume", "'thicknessFactor':3,'thicknessTexture':{'index':0}"));
    assert_reads_leaf(m.occlusion_map, LIMN_CHANNEL_RED);
    assert_reads_leaf(m.thickness_map, LIMN_CHANNEL_GREEN);
    assert_true(m.occlusion_strength == 0.5 && m.occlusion_map.uv_set == 1 && m.thickness == 3);
}

#define OTHER_IMAGE(required, fallback, extension, uri)                                            \
    "'extensionsRequired':[" required "],'images':[{'uri':'leaf.png'},{'uri':'" uri "'}],"         \
    "'materials':[{" LEAF_MAP "}],'textures':[{" fallback "'extensions':{'" extension              \
    "':{'source':1}}}]"

TEST(webp_is_preferred_and_other_images_fall_back) {
    limn_image pixel = {.pixels = (uint8_t[]){1, 2, 3, 4}, 1, 1};
    assert_int_equal(limn_save_image(context, "a.webp", &pixel, NULL), LIMN_OK);
    load_gltf(OTHER_IMAGE("'EXT_texture_webp'", "'source':0,", "EXT_texture_webp", "a.webp"));
    assert_int_equal(first_texel(material_of(NULL, 0).base_color_map), 0x01020304);
    load_gltf(OTHER_IMAGE("", "'source':0,", "EXT_texture_webp", "gone.webp"));
    assert_int_equal(first_texel(material_of(NULL, 0).base_color_map), 0x10203040);

    load_gltf(OTHER_IMAGE("'KHR_texture_basisu'", "'source':0,", "KHR_texture_basisu", "a.ktx2"));
    assert_int_equal(first_texel(material_of(NULL, 0).base_color_map), 0x10203040);
    assert_int_equal(warning_count, 0);
    load_gltf(OTHER_IMAGE("", "", "KHR_texture_basisu", "a.ktx2"));
    assert_warned("textures[0]: it has no image but that of KHR_texture_basisu");
    write_gltf(OTHER_IMAGE("'KHR_texture_basisu'", "", "KHR_texture_basisu", "a.ktx2"));
    assert_load_fails("model.gltf", LIMN_ERROR_UNSUPPORTED, "KHR_texture_basisu");
}

TEST(what_a_later_version_or_an_optional_extension_adds_is_ignored) {
    load_gltf("'asset':{'version':'2.1'},'light':[7],'extensionsUsed':['ACME_fur'],"
              "'nodes':[{'mesh':0,'light':0.5,'extensions':{'ACME_fur':[]}}],"
              "'materials':[{'alphaMode':'BLEND','alphaMode2':'QUANTUM'," EXTENSION(
                  "iridescence", "'iridescenceTexture':{'index':99}") "}]");
    assert_int_equal(material_of(NULL, 0).alpha_mode, LIMN_ALPHA_BLEND);
    assert_int_equal(warning_count, 0);
    write_gltf("'asset':{'version':'2.1','minVersion':'2.1'}");
    assert_load_fails("model.gltf", LIMN_ERROR_UNSUPPORTED, "version 2.1");
}

TEST(a_decimal_comma_locale_changes_nothing) {
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) skip();
    float alpha = load_material(ALPHA(0.25)).alpha;
    load_obj("v 0 0 0\nv 1.5 0 0\nv 0 1 0\nf 1 2 3\n");
    setlocale(LC_NUMERIC, "C");
    assert_near(alpha, 0.25);
    assert_vec3(scene_info().high, 1.5, 1, 0);
}

int run_gltf_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(strided_and_quantized_accessors_are_converted),
        CASE(sparse_values_replace_stored_ones_or_zeros),
        CASE(strips_and_fans_keep_their_winding),
        CASE(primitives_merge_into_one_mesh),
        CASE(nodes_compose_in_double_precision),
        CASE(a_skinned_mesh_follows_its_joints_and_not_its_node),
        CASE(gpu_instances_are_placed_within_their_node),
        CASE(a_deep_hierarchy_needs_no_stack),
        CASE(cameras_follow_their_nodes),
        CASE(maps_take_their_sampler_and_transform),
        CASE(alpha_modes_are_kept),
        CASE(metallic_roughness_gives_both_shading_models),
        CASE(layers_take_their_factors_and_channels),
        CASE(thickness_makes_a_solid_that_absorbs),
        CASE(factors_out_of_range_are_clamped),
        CASE(other_shading_models_are_converted),
        CASE(uris_may_be_escaped_literal_or_data),
        CASE(glb_holds_buffer_and_image),
        CASE(gltf_errors_name_the_place_and_the_cause),
        CASE(tangents_need_normals),
        CASE(morph_targets_take_the_weights_of_the_node_or_the_mesh),
        CASE(lights_shine_along_their_nodes),
        CASE(lines_loops_and_strips_become_lists),
        CASE(joints_blend_by_their_four_largest_weights),
        CASE(a_scene_is_chosen_by_name_or_index),
        CASE(an_invisible_node_hides_its_children),
        CASE(occlusion_and_thickness_take_their_channels),
        CASE(webp_is_preferred_and_other_images_fall_back),
        CASE(what_a_later_version_or_an_optional_extension_adds_is_ignored),
        CASE(a_decimal_comma_locale_changes_nothing),
    };
    return cmocka_run_group_tests_name("gltf", tests, NULL, NULL);
}
