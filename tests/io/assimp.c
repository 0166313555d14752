// The formats that come through Assimp.
#include "fixture.h"

#include <libdeflate.h>

// ---- Collada -----------------------------------------------------------------------------------

// A concave quad with UVs, twice, and a line.
static void write_collada(const char *path, const char *up_axis, const char *image) {
    write_json(
        path,
        "<?xml version='1.0'?><COLLADA version='1.4.1'><asset><up_axis>%s</up_axis></asset>"
        "<library_images><image id='oak'><init_from>%s</init_from></image></library_images>"
        "<library_effects><effect id='wood'><profile_COMMON><technique sid='t'><phong>"
        "<diffuse><texture texture='oak' texcoord='uv'/></diffuse>"
        "<specular><color>0.5 0.25 0 1</color></specular><shininess><float>30</float></shininess>"
        "<transparent opaque='A_ONE'><color>1 1 1 1</color></transparent>"
        "<transparency><float>0.75</float></transparency>"
        "</phong></technique></profile_COMMON></effect></library_effects>"
        "<library_materials><material id='m' name='wood'><instance_effect url='#wood'/></material>"
        "</library_materials>"
        "<library_lights><light id='sun'><technique_common><directional><color>0.5 0.25 0</color>"
        "</directional></technique_common></light>"
        "<light id='bulb'><technique_common><spot><color>1000 500 0</color>"
        "<falloff_angle>60</falloff_angle></spot></technique_common></light></library_lights>"
        "<library_cameras><camera id='lens' "
        "name='lens'><optics><technique_common><perspective><yfov>30</yfov>"
        "<aspect_ratio>2</aspect_ratio><znear>0.5</znear><zfar>90</zfar></perspective>"
        "</technique_common></optics></camera></library_cameras>"
        "<library_geometries><geometry id='g'><mesh><source id='p'>"
        "<float_array id='a' count='12'>0 0 0 4 0 0 1 1 0 0 4 0</float_array><technique_common>"
        "<accessor source='#a' count='4' stride='3'><param name='X' type='float'/>"
        "<param name='Y' type='float'/><param name='Z' type='float'/></accessor>"
        "</technique_common></source><source id='t'><float_array id='b' count='2'>0.5 0.25"
        "</float_array><technique_common><accessor source='#b' count='1' stride='2'>"
        "<param name='S' type='float'/><param name='T' type='float'/></accessor>"
        "</technique_common></source>"
        "<vertices id='v'><input semantic='POSITION' source='#p'/></vertices>"
        "<polylist material='s' count='1'><input semantic='VERTEX' source='#v' offset='0'/>"
        "<input semantic='TEXCOORD' source='#t' offset='1'/><vcount>4</vcount>"
        "<p>1 0 2 0 3 0 0 0</p></polylist>"
        "<lines count='1'><input semantic='VERTEX' source='#v' offset='0'/>"
        "<input semantic='TEXCOORD' source='#t' offset='1'/><p>1 0 3 0</p></lines>"
        "</mesh></geometry></library_geometries>"
        "<library_nodes><node id='plank'><instance_geometry url='#g'><bind_material>"
        "<technique_common><instance_material symbol='s' target='#m'/></technique_common>"
        "</bind_material></instance_geometry></node></library_nodes>"
        "<library_visual_scenes><visual_scene id='all'>"
        "<node id='low'><instance_node url='#plank'/></node>"
        "<node id='high'><translate>0 0 2</translate><instance_node url='#plank'/></node>"
        "<node id='sun'><instance_light url='#sun'/></node>"
        "<node id='bulb'><translate>2 2 11</translate><instance_light url='#bulb'/></node>"
        "<node id='lens'><translate>1 2 3</translate><instance_camera url='#lens'/></node>"
        "</visual_scene></library_visual_scenes>"
        "<scene><instance_visual_scene url='#all'/></scene></COLLADA>",
        up_axis, image);
}

TEST(collada_keeps_its_coordinates_instances_and_materials) {
    write_pixel("maps/oak.png", 0x102030ff);
    write_collada("model.xml", "Z_UP", "maps/oak.png");
    load("model.xml");
    limn_scene_info info = scene_info();
    assert_true(info.meshes == 2 && info.triangles == 4 && info.lines == 2);
    assert_vec3(info.high, 4, 4, 2);
    assert_int_equal(limn_get_up_axis(scene), LIMN_AXIS_POSITIVE_Z);

    double area = 0;
    for (size_t i = 0; i < 6; i += 3) {
        Vec3 a = corner_of(NULL, i).position, b = corner_of(NULL, i + 1).position;
        area +=
            vec3_length(vec3_cross(vec3_sub(b, a), vec3_sub(corner_of(NULL, i + 2).position, a)));
    }
    assert_near(area / 2, 4);
    assert_int_equal(mesh_of(NULL).source_faces[1], 0);
    assert_near(corner_of(NULL, 0).uv[1], 0.75);

    limn_material_desc wood = material_of(NULL, 0);
    assert_int_equal(first_texel(wood.base_color_map), 0x102030ff);
    assert_rgb(wood.base_color, 1, 1, 1);
    assert_rgb(wood.highlight, 0.5, 0.25, 0);
    assert_near(wood.roughness, 0.5);
    assert_true(wood.alpha_mode == LIMN_ALPHA_BLEND && wood.alpha == 0.75);
}

TEST(collada_lights_and_cameras_follow_their_nodes) {
    write_collada("a.dae", "Y_UP", "oak.png");
    load("a.dae");
    assert_int_equal(limn_get_up_axis(scene), LIMN_AXIS_POSITIVE_Y);
    assert_vec3(light_named("sun").direction, 0, 0, 1);
    assert_rgb(light_named("sun").intensity, LM_PI / 2, LM_PI / 4, 0);
    limn_light_desc bulb = light_named("bulb");
    assert_vec3(bulb.position, 2, 2, 11);
    assert_vec3(bulb.direction, 0, 0, -1);
    assert_near(bulb.inner_angle, 30);
    assert_near(bulb.intensity.r / 100, LM_PI); // full white at the model, which is 10 away

    limn_camera_desc lens = camera_named("lens");
    assert_vec3(lens.eye, 1, 2, 3);
    assert_vec3(lens.target, 1, 2, 2);
    assert_true(is_near(lens.fov, 30) && lens.near_plane == 0.5 && lens.far_plane == 90);

    write_collada("b.dae", "Z_UP", "oak.png");
    limn_load_desc moved = {.transform = limn_translation((Vec3){0, 100, 0})};
    assert_int_equal(limn_load(scene, "b.dae", &moved), LIMN_OK);
    assert_near(scene_info().high.y, 102);
    assert_near(scene_info().low.z, -4);
}

// ---- FBX ---------------------------------------------------------------------------------------

static void write_fbx(int version) {
    write_json(
        "model.fbx",
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: %d\n}\n"
        "GlobalSettings: {\nProperties70: {\nP: 'UpAxis','int','Integer','',2\n"
        "P: 'FrontAxis','int','Integer','',1\nP: 'FrontAxisSign','int','Integer','',-1\n}\n}\n"
        "Objects: {\nGeometry: 1,'Geometry::sail','Mesh' {\n"
        "Vertices: *9 {\na: 0,0,0,1,0,0,0,0,2\n}\nPolygonVertexIndex: *3 {\na: 0,1,-3\n}\n"
        "LayerElementMaterial: 0 {\nMappingInformationType: 'AllSame'\n"
        "ReferenceInformationType: 'IndexToDirect'\nMaterials: *1 {\na: 0\n}\n}\n"
        "Layer: 0 {\nLayerElement: {\nType: 'LayerElementMaterial'\nTypedIndex: 0\n}\n}\n}\n"
        "Model: 2,'Model::sail','Mesh' {\nVersion: 232\nProperties70: {\n"
        "P: 'Lcl Translation','Lcl Translation','','A',0,0,5\n}\n}\n"
        "Material: 3,'Material::cloth','' {\nShadingModel: 'phong'\nProperties70: {\n"
        "P: 'DiffuseColor','Color','','A',0.5,0.25,0\n}\n}\n"
        "Texture: 4,'Texture::glow','' {\nRelativeFilename: 'art\\glow.tga'\n}\n"
        // A TGA of one pixel: blue 1, green 2 and red 3.
        "Video: 5,'Video::glow','Clip' {\nRelativeFilename: 'art\\glow.tga'\n"
        "Content: ,'AAACAAAAAAAAAAAAAQABABgAAQID'\n}\n"
        "NodeAttribute: 6,'NodeAttribute::lens','Camera' {\nProperties70: {\n"
        "P: 'FieldOfView','FieldOfView','','A',50\nP: 'NearPlane','double','Number','',1\n"
        "P: 'FarPlane','double','Number','',99\nP: 'Position','Vector','','A',-9,0,0\n}\n}\n"
        "Model: 7,'Model::lens','Camera' {\nVersion: 232\nProperties70: {\n"
        "P: 'Lcl Translation','Lcl Translation','','A',-9,0,0\n}\n}\n}\n"
        "Connections: {\nC: 'OO',2,0\nC: 'OO',1,2\nC: 'OO',3,2\nC: 'OP',4,3,'EmissiveColor'\n"
        "C: 'OO',5,4\nC: 'OO',7,0\nC: 'OO',6,7\n}\n",
        version);
}

TEST(fbx_states_its_up_axis_and_embeds_textures) {
    write_fbx(7400);
    load("model.fbx");
    assert_int_equal(limn_get_up_axis(scene), LIMN_AXIS_POSITIVE_Z);
    assert_vec3(corner_of("sail", 2).position, 0, 0, 7);
    assert_vec3(corner_of("sail", 2).normal, 0, -1, 0);
    assert_rgb(material_of("sail", 0).base_color, 0.5, 0.25, 0);
    assert_int_equal(first_texel(material_of("sail", 0).emission_map), 0x030201ff);
    assert_vec3(camera_named("lens").eye, -9, 0, 0);
    assert_vec3(camera_named("lens").target, -8, 0, 0);
    assert_near(camera_named("lens").fov, 50);

    write_fbx(6100);
    assert_load_fails("model.fbx", LIMN_ERROR_UNSUPPORTED, "older than version 7100");
    write_text("model.fbx", "; FBX 7.4.0 project file\nObjects: {\n");
    assert_load_fails("model.fbx", LIMN_ERROR_FORMAT, "Assimp cannot read it: FBX");
}

// ---- 3MF ---------------------------------------------------------------------------------------

// Each member is a name and its content, which is stored as it is.
static void write_zip(const char *path, const char *const (*members)[2], uint16_t count) {
    FILE *file = fopen(path, "wb");
    uint32_t starts[8], list_start = 0;
    for (int is_list = 0; is_list < 2; is_list++) {
        list_start = (uint32_t)ftell(file);
        for (int i = 0; i < count; i++) {
            uint32_t size = (uint32_t)strlen(members[i][1]);
            uint32_t facts[] = {libdeflate_crc32(0, members[i][1], size), size, size,
                                (uint32_t)strlen(members[i][0])};
            if (!is_list) starts[i] = (uint32_t)ftell(file);
            fwrite(is_list ? "PK\1\2\0\0" : "PK\3\4", 1, is_list ? 6 : 4, file);
            fwrite((uint16_t[5]){10}, 2, 5, file);
            fwrite(facts, 4, 4, file);
            if (is_list) fwrite((uint16_t[5]){0}, 2, 5, file), fwrite(&starts[i], 4, 1, file);
            fputs(members[i][0], file);
            if (!is_list) fputs(members[i][1], file);
        }
    }
    uint32_t end[] = {0x06054b50, 0, count * 0x10001u, (uint32_t)ftell(file) - list_start,
                      list_start, 0};
    fwrite(end, 1, 22, file);
    fclose(file);
}

TEST(three_mf_is_z_up_with_srgb_colours) {
    const char *const members[][2] = {
        {"_rels/.rels",
         "<Relationships><Relationship Target='/3D/3dmodel.model' Id='r' Type='http:"
         "//schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel'/></Relationships>"},
        {"3D/3dmodel.model",
         "<model><resources><basematerials id='1'><base name='pla' displaycolor='#FF8000'/>"
         "</basematerials><object id='2' type='model' pid='1' pindex='0'><mesh><vertices>"
         "<vertex x='0' y='0' z='0'/><vertex x='1' y='0' z='0'/><vertex x='0' y='0' z='2'/>"
         "<vertex x='0' y='-1' z='0'/></vertices><triangles><triangle v1='0' v2='1' v3='2'/>"
         "<triangle v1='0' v2='2' v3='3'/></triangles></mesh></object>"
         "</resources><build><item objectid='2' transform='1 0 0 0 1 0 0 0 1 0 7 0'/></build>"
         "</model>"}};
    write_zip("print.zip", members, 2);
    load("print.zip");
    assert_int_equal(limn_get_up_axis(scene), LIMN_AXIS_POSITIVE_Z);
    assert_vec3(scene_info().high, 1, 7, 2);
    assert_rgb(material_of(NULL, 0).base_color, 1, 0.215861, 0);
    assert_int_equal(material_of(NULL, 0).alpha_mode, LIMN_ALPHA_OPAQUE);
    assert_vec3(corner_of(NULL, 0).normal, 0, -1, 0); // one vertex, on either side of a crease
    assert_vec3(corner_of(NULL, 3).normal, 1, 0, 0);

    size_t size;
    uint8_t *bytes = read_bytes("print.zip", &size);
    IGNORE_LEAKS(true); // Assimp loses an archive that it refuses; the fixture still counts ours
    for (size_t at = 0; at < size; at++) {
        bytes[at] ^= 0x55;
        limn_result result =
            limn_load(scene, "print.3mf", &(limn_load_desc){.content = {bytes, size}});
        assert_true(result == LIMN_OK || result == LIMN_ERROR_FORMAT);
        if (at == 300) assert_error_says("'3D/3dmodel.model' in the ZIP archive is damaged");
        bytes[at] ^= 0x55;
    }
    IGNORE_LEAKS(false);
    free(bytes);
    write_zip("empty.3mf", members, 1);
    assert_load_fails("empty.3mf", LIMN_ERROR_FORMAT, "holds no 3MF model");
}

// ---- Other formats, and other files ------------------------------------------------------------

static const char triangle_off[] = "OFF\n3 1 0\n0 0 0\n1 0 0\n0 3 0\n3 0 1 2\n";

TEST(other_formats_go_by_their_extension) {
    write_text("a.OFF", triangle_off);
    load("a.OFF");
    assert_vec3(scene_info().high, 1, 3, 0);
    write_text("a.nff", "f 1 0 0 1 0 0 0 1\np 3\n0 0 0\n1 0 0\n0 1 0\n"); // it begins as OBJ might
    load("a.nff");
    const char *found = NULL;
    limn_load_desc desc = {
        .content = {triangle_off, strlen(triangle_off)}, .format = "off", .format_found = &found};
    assert_int_equal(limn_load(scene, "upload", &desc), LIMN_OK);
    assert_int_equal(scene_info().triangles, 2);
    assert_string_equal(found, "assimp");
}

static void count_secrets(void *count, const char *path) {
    *(int *)count += !!strstr(path, "secret");
}

TEST(assimp_reads_only_the_allowed_folders) {
    write_pixel("secret.png", 0);
    write_collada("models/a.dae", "Y_UP", "../secret.png");
    load("models/a.dae");
    assert_warned("'../secret.png': not found");

    // Assimp itself opens the material table of this format.
    write_text("secret.mat", "mat\nversion 2.0\nmatdef\ndiffuse 0.5 0.25 0\n");
    write_text("models/a.nff",
               "nff\nversion 2.0\nsail\nmtable ../secret.mat\n3\n0 0 0\n1 0 0\n0 1 0\n"
               "1\n3 0 1 2 matid 0\n");
    int count = 0;
    limn_load_desc desc = {.reading = count_secrets, .user = &count};
    assert_int_equal(limn_load(scene, "models/a.nff", &desc), LIMN_OK);
    assert_int_equal(count, 0);
    clear_scene();
    desc.asset_root = ".";
    assert_int_equal(limn_load(scene, "models/a.nff", &desc), LIMN_OK);
    assert_true(count > 0);
    assert_rgb(material_of(NULL, 0).base_color, 0.5, 0.25, 0);
}

TEST(each_allocation_may_fail_around_assimp) {
    write_pixel("oak.png", 0);
    write_collada("a.dae", "Z_UP", "oak.png");
    load("a.dae");
    clear_scene();
    limn_result result = LIMN_ERROR_MEMORY;
    for (long allowed = 0; result == LIMN_ERROR_MEMORY; allowed++) {
        allocations_until_failure = allowed;
        result = limn_load(scene, "a.dae", NULL);
        allocations_until_failure = -1;
        assert_int_equal(scene_info().meshes, result == LIMN_OK ? 2 : 0);
    }
    assert_int_equal(result, LIMN_OK);
}

int run_assimp_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(collada_keeps_its_coordinates_instances_and_materials),
        CASE(collada_lights_and_cameras_follow_their_nodes),
        CASE(fbx_states_its_up_axis_and_embeds_textures),
        CASE(three_mf_is_z_up_with_srgb_colours),
        CASE(other_formats_go_by_their_extension),
        CASE(assimp_reads_only_the_allowed_folders),
        CASE(each_allocation_may_fail_around_assimp),
    };
    return cmocka_run_group_tests_name("assimp", tests, NULL, NULL);
}
