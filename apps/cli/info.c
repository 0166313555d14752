// limn info: what a scene holds.
#include "commands.h"

#include "animation.h"

static json_t *point_to_json(limn_vec3 point) {
    return json_pack("[fff]", point.x, point.y, point.z);
}

static json_t *describe_bounds(const limn_scene_info *info) {
    if (info->empty) return json_null();
    return json_pack("{so so}", "min", point_to_json(info->low), "max", point_to_json(info->high));
}

static json_t *material_names(const limn_scene *scene) {
    json_t *names = json_array();
    limn_material material = {0};
    limn_material_desc desc;
    while ((material = limn_next_material(scene, material)).generation)
        if (limn_get_material(scene, material, &desc) == LIMN_OK)
            json_array_append_new(names, text_to_json(desc.name));
    return names;
}

static json_t *camera_names(const limn_scene *scene) {
    json_t *names = json_array();
    limn_camera camera = {0};
    limn_camera_desc desc;
    while ((camera = limn_next_camera(scene, camera)).generation)
        if (limn_get_camera(scene, camera, &desc) == LIMN_OK)
            json_array_append_new(names, text_to_json(desc.name));
    return names;
}

static json_t *describe_lights(const limn_scene *scene) {
    static const char *const types[] = {[LIMN_LIGHT_POINT] = "point",
                                        [LIMN_LIGHT_DIRECTIONAL] = "directional",
                                        [LIMN_LIGHT_SPOT] = "spot"};
    json_t *lights = json_array();
    limn_light light = {0};
    limn_light_desc desc;
    while ((light = limn_next_light(scene, light)).generation)
        if (limn_get_light(scene, light, &desc) == LIMN_OK)
            json_array_append_new(lights,
                                  json_pack("{so ss s[fff]}", "name", text_to_json(desc.name),
                                            "type", types[desc.type], "intensity", desc.intensity.r,
                                            desc.intensity.g, desc.intensity.b));
    return lights;
}

// Each model's clips count from 0, as --animation counts them.
static json_t *describe_animations(const Setup *setup) {
    json_t *animations = json_array();
    for (size_t i = 0; i < setup->player_count; i++) {
        const Player *player = &setup->players[i];
        limn_clip clip = {0};
        limn_clip_desc desc;
        for (int index = 0; !player->is_copy && next_clip(setup, player, &clip, &desc); index++)
            json_array_append_new(animations,
                                  json_pack("{so sf si so}", "name", text_to_json(desc.name),
                                            "duration", desc.duration, "index", index, "file",
                                            text_to_json(player->file)));
    }
    return animations;
}

static const char *up_axis_name(const Setup *setup) {
    return choice_name(&axis_value, limn_get_up_axis(setup->scene));
}

static json_t *describe_scene(const Setup *setup) {
    const limn_scene_info *info = &setup->info;
    // clang-format off
    return json_pack("{sI sI sI sI sI sI so ss so so so so sf}",
                     "triangles", (json_int_t)info->triangles,
                     "lines", (json_int_t)info->lines,
                     "points", (json_int_t)info->points,
                     "meshes", (json_int_t)info->meshes,
                     "instances", (json_int_t)info->instances,
                     "textures", (json_int_t)info->textures,
                     "bounds", describe_bounds(info),
                     "up", up_axis_name(setup),
                     "materials", material_names(setup->scene),
                     "lights", describe_lights(setup->scene),
                     "cameras", camera_names(setup->scene),
                     "animations", describe_animations(setup),
                     "load_ms", setup->load_ms);
    // clang-format on
}

// Frees the names.
static void print_names(const char *heading, json_t *names) {
    print_line("%-10s %zu", heading, json_array_size(names));
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        print_line("  %-8zu %s", i, *name ? name : "(no name)");
    }
    json_decref(names);
}

static void print_lights(json_t *lights) {
    print_line("lights     %zu", json_array_size(lights));
    for (size_t i = 0; i < json_array_size(lights); i++) {
        const char *name, *type;
        double r, g, b;
        if (!json_unpack(json_array_get(lights, i), "{ss ss s[fff]}", "name", &name, "type", &type,
                         "intensity", &r, &g, &b))
            print_line("  %-8zu %s (%s, %g,%g,%g)", i, name, type, r, g, b);
    }
    json_decref(lights);
}

static void print_animations(const Setup *setup) {
    json_t *animations = describe_animations(setup);
    bool names_files = setup->options->file_count + setup->placement_count > 1;
    print_line("animations %zu", json_array_size(animations));
    for (size_t i = 0; i < json_array_size(animations); i++) {
        const char *name, *file;
        double duration;
        int index;
        if (!json_unpack(json_array_get(animations, i), "{ss sf si ss}", "name", &name, "duration",
                         &duration, "index", &index, "file", &file))
            print_line("  %-8d %s (%g s%s%s)", index, *name ? name : "(no name)", duration,
                       names_files ? ", " : "", names_files ? file : "");
    }
    json_decref(animations);
}

static void print_scene(const Setup *setup) {
    const limn_scene_info *info = &setup->info;
    limn_vec3 low = info->low, high = info->high;
    print_line("triangles  %llu", (unsigned long long)info->triangles);
    print_line("lines      %llu", (unsigned long long)info->lines);
    print_line("points     %llu", (unsigned long long)info->points);
    print_line("meshes     %zu", info->meshes);
    print_line("instances  %zu", info->instances);
    print_line("textures   %zu", info->textures);
    if (!info->empty) {
        print_line("bounds     %.7g,%.7g,%.7g to %.7g,%.7g,%.7g", low.x, low.y, low.z, high.x,
                   high.y, high.z);
        print_line("size       %g x %g x %g", high.x - low.x, high.y - low.y, high.z - low.z);
    }
    print_line("up         %s", up_axis_name(setup));
    print_names("materials", material_names(setup->scene));
    print_lights(describe_lights(setup->scene));
    print_names("cameras", camera_names(setup->scene));
    print_animations(setup);
    print_line("warnings   %zu", json_array_size(setup->report.warnings));
}

Status run_info(Setup *setup) {
    if (!names_scene(setup->options))
        return WRONG_USAGE("name a scene, as in 'limn info model.glb'");
    TRY(load_scene(setup));
    if (setup->info.empty) report_warning(&setup->report, "the scene has nothing to draw");
    TRY(check_warnings(&setup->report));

    if (setup->options->json)
        print_json(&setup->report, describe_scene(setup));
    else
        print_scene(setup);
    return STATUS_DONE;
}
