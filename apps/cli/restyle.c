#include "restyle.h"

#include <stdlib.h>
#include <string.h>

static bool names_material(const Finish *finish, const char *name) {
    return name && strlen(name) == finish->name_length &&
           !strncmp(name, finish->name, finish->name_length);
}

// One with the material's name wins over one for all.
static const Finish *finish_for(const FinishList *list, const char *name) {
    const Finish *found = NULL;
    for (const Finish *finish = list->items; finish < list->items + list->count; finish++) {
        if (finish->name_length == 0)
            found = finish;
        else if (names_material(finish, name))
            return finish;
    }
    return found;
}

static Status check_finish(const Setup *setup, const Finish *finish) {
    const FinishList *list = &setup->options->finishes;
    char *name = must_have(strndup(finish->name, finish->name_length));
    const Finish *chosen = finish_for(list, name);
    Status status = STATUS_DONE;
    if (chosen && (chosen->kind != finish->kind || chosen->ior != finish->ior))
        status = WRONG_USAGE("--material is given twice for %s", *name ? name : "all materials");
    else if (*name && !limn_find_material(setup->scene, name).generation)
        status = WRONG_USAGE("the scene has no material '%s'; 'limn info' lists them", name);
    free(name);
    return status;
}

// Only the way that it scatters light changes: a lamp still shines, and relief stays.
static limn_material_desc refinish(const limn_material_desc *old, const Finish *finish) {
    limn_material_desc desc;
    if (finish->kind == FINISH_DIFFUSE) {
        desc = limn_diffuse_material(old->base_color);
        desc.base_color_map = old->base_color_map;
        desc.alpha_mode = old->alpha_mode;
        desc.alpha = old->alpha;
        desc.alpha_cutoff = old->alpha_cutoff;
        desc.alpha_map = old->alpha_map;
    } else {
        desc = finish->kind == FINISH_MIRROR ? limn_mirror_material((limn_color){1, 1, 1})
                                             : limn_glass_material(finish->ior);
    }
    desc.name = old->name;
    desc.two_sided = old->two_sided;
    desc.line_width = old->line_width;
    desc.point_size = old->point_size;
    desc.emission = old->emission;
    desc.emission_map = old->emission_map;
    desc.normal_map = old->normal_map;
    desc.normal_scale = old->normal_scale;
    desc.bump_map = old->bump_map;
    desc.bump_height = old->bump_height;
    return desc;
}

static bool has_uvs(const limn_scene *scene) {
    limn_mesh mesh = {0};
    limn_mesh_desc desc;
    while ((mesh = limn_next_mesh(scene, mesh)).generation)
        if (limn_get_mesh(scene, mesh, &desc) == LIMN_OK && desc.uvs) return true;
    return false;
}

static bool restyles(const Options *options) {
    return options->finishes.count || options->texture || options->color.given ||
           options->point_size > 0 || options->line_width > 0;
}

Status restyle_materials(Setup *setup, limn_texture texture) {
    const Options *options = setup->options;
    if (!restyles(options)) return STATUS_DONE;
    for (size_t i = 0; i < options->finishes.count; i++)
        TRY(check_finish(setup, &options->finishes.items[i]));

    bool texture_used = false;
    limn_material material = {0};
    while ((material = limn_next_material(setup->scene, material)).generation) {
        limn_material_desc desc;
        TRY(check(setup->context, limn_get_material(setup->scene, material, &desc)));
        const Finish *finish = finish_for(&options->finishes, desc.name);
        if (finish) desc = refinish(&desc, finish);
        if (options->texture && !desc.base_color_map.texture.generation) {
            desc.base_color_map = (limn_map){.texture = texture};
            desc.base_color = (limn_color){1, 1, 1};
            texture_used = true;
        }
        if (options->color.given) desc.base_color = options->color.value;
        if (options->point_size > 0) desc.point_size = (float)options->point_size;
        if (options->line_width > 0) desc.line_width = (float)options->line_width;
        TRY(check(setup->context, limn_set_material(setup->scene, material, &desc)));
    }
    if (options->texture && !texture_used)
        report_warning(&setup->report, "%s is not used: no material lacks a base colour map",
                       options->texture);
    else if (options->texture && !has_uvs(setup->scene))
        report_warning(&setup->report, "%s shows as one colour: the model has no UVs",
                       options->texture);
    return STATUS_DONE;
}
