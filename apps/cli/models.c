#include "models.h"

#include <stdlib.h>
#include <string.h>

static size_t count_emitters(const limn_scene *scene) {
    size_t count = 0;
    limn_material material = {0};
    limn_material_desc desc;
    while ((material = limn_next_material(scene, material)).generation)
        if (limn_get_material(scene, material, &desc) == LIMN_OK)
            count += desc.emission.r + desc.emission.g + desc.emission.b > 0;
    return count;
}

// OBJ has no other way to say where its lamps are. In glTF, emission is mostly decoration.
static limn_result load_model(Setup *setup, const char *path, limn_load_desc desc,
                              const char **format) {
    desc.asset_root = setup->options->asset_root;
    desc.reading = note_input;
    desc.user = &setup->inputs;
    desc.format_found = format;
    *format = "";
    size_t emitters = count_emitters(setup->scene);
    limn_result result = limn_load(setup->scene, path, &desc);
    setup->lights_itself |= !strcmp(*format, "obj") && count_emitters(setup->scene) > emitters;
    return result;
}

static Status load_argument(Setup *setup, const char *path) {
    const char *format;
    limn_load_desc desc = {.format = setup->options->input_format, .scene = setup->options->scene};
    limn_result result = load_model(setup, path, desc, &format);
    // The library judges the names of formats and scenes.
    if (result == LIMN_ERROR_ARGUMENT && (desc.scene || (desc.format && !*format)))
        return WRONG_USAGE("%s", limn_error_message(setup->context));
    TRY(check(setup->context, result));
    if (desc.scene && strcmp(format, "gltf") != 0 && strcmp(format, "glb") != 0)
        report_warning(&setup->report, "--scene does nothing for %s, which is not glTF", path);

    // Asking for the pose would give one to a file that has no use for it.
    limn_pose pose =
        setup->player_count ? setup->players[setup->player_count - 1].pose : (limn_pose){0};
    pose = limn_next_pose(setup->scene, pose);
    if (pose.generation)
        setup->players[setup->player_count++] = (Player){.pose = pose, .file = path};
    return STATUS_DONE;
}

// A model that has been loaded for the place file.
typedef struct Original {
    const char *path;
    limn_pose pose;
    limn_transform upright; // its pose's transform as loaded, which turns it to the scene's up axis
} Original;

static limn_result load_original(Setup *setup, const char *path, Original *original) {
    const char *format;
    limn_pose_desc pose = {0};
    limn_result result =
        load_model(setup, path, (limn_load_desc){.pose = &original->pose}, &format);
    if (result == LIMN_OK) result = limn_get_pose(setup->scene, original->pose, &pose);
    original->path = path;
    original->upright = pose.transform;
    return result;
}

// `originals` ends with a null path, and has room for one more.
static Status place_model(Setup *setup, const limn_placement *placement, Original *originals) {
    Original *original = originals;
    while (original->path && strcmp(original->path, placement->path) != 0) original++;
    Player player = {.file = placement->path,
                     .placement = placement,
                     .clip = placement->clip,
                     .is_copy = original->path};
    limn_result result = player.is_copy ? LIMN_OK : load_original(setup, placement->path, original);
    limn_transform transform = limn_compose(placement->transform, original->upright);
    player.pose = original->pose;
    if (result == LIMN_OK)
        result = player.is_copy
                     ? limn_copy_pose(setup->scene, original->pose, transform, &player.pose)
                     : limn_move_pose(setup->scene, original->pose, transform);
    if (result != LIMN_OK)
        return FAILURE("%s: line %zu: %s", setup->options->place, placement->line,
                       limn_error_message(setup->context));
    setup->players[setup->player_count++] = player;
    return STATUS_DONE;
}

static Status place_models(Setup *setup) {
    Original *originals = must_have(calloc(setup->placement_count + 1, sizeof *originals));
    Status status = STATUS_DONE;
    for (size_t i = 0; i < setup->placement_count && status == STATUS_DONE; i++)
        status = place_model(setup, &setup->placements[i], originals);
    free(originals);
    return status;
}

Status load_models(Setup *setup) {
    const Options *options = setup->options;
    if (!names_scene(options)) {
        setup->lights_itself = true;
        return check(setup->context, limn_load_room(setup->scene, rendering_mode(options)));
    }
    setup->players =
        must_have(calloc(options->file_count + setup->placement_count, sizeof(Player)));
    for (size_t i = 0; i < options->file_count; i++) TRY(load_argument(setup, options->files[i]));
    return place_models(setup);
}
