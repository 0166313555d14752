#include "io/marks.h"

#include "io/recentre.h"

// A scan that fills a picture of the default size shows half of its points on 700x700 pixels.
void lm_size_points(Loader *loader, limn_material material, size_t count) {
    limn_material_desc desc;
    if (loader->status != LIMN_OK || limn_get_material(loader->scene, material, &desc) != LIMN_OK ||
        desc.point_size > 0)
        return;
    desc.point_size = LM_CLAMP(roundf(1000 / sqrtf((float)count)), 2, 6);
    if (limn_set_material(loader->scene, material, &desc) != LIMN_OK) load_out_of_memory(loader);
}

static size_t mark_position(const Marks *marks, size_t corner) {
    return marks->indices ? marks->indices[corner] : corner;
}

// Null if there are none, or all are zero as some scanners write them.
static float *gather_mark_normals(Loader *loader, const Marks *marks, size_t count) {
    float *normals = marks->normals ? lm_load_allocate(loader, count, 3 * sizeof(float)) : NULL;
    bool has_direction = false;
    for (size_t i = 0; normals && i < 3 * count; i++) {
        normals[i] = marks->normals[3 * mark_position(marks, i / 3) + i % 3];
        has_direction |= normals[i] != 0;
    }
    return has_direction ? normals : NULL;
}

static float *gather_mark_colors(Loader *loader, const Marks *marks, size_t count) {
    if (!marks->colors && !marks->mark_colors) return NULL;
    float *colors = lm_load_allocate(loader, count, 4 * sizeof(float));
    for (size_t i = 0; colors && i < count; i++) {
        const float *color = marks->mark_colors ? &marks->mark_colors[3 * (i / marks->corners)]
                                                : &marks->colors[3 * mark_position(marks, i)];
        memcpy(&colors[4 * i], color, 3 * sizeof(float));
        colors[4 * i + 3] = 1;
    }
    return colors;
}

limn_material lm_neutral_mark_material(Loader *loader, const limn_mesh_desc *mesh) {
    limn_material_desc desc = lm_neutral_material(mesh->colors != NULL);
    // Unlit, the usual grey is too light to show against white or against a lit surface.
    bool is_bare = !mesh->colors && !mesh->normals;
    if (is_bare && mesh->line_count) desc.base_color = (limn_color){0.2f, 0.2f, 0.2f};
    desc.depth_cue = is_bare && mesh->point_count;
    limn_material material;
    lm_load_material(loader, &desc, &material);
    return material;
}

// Each corner gets a vertex of its own.
limn_result lm_load_marks(Loader *loader, Text name, const Marks *marks) {
    size_t block_count = loader->block_count, count = marks->count * marks->corners;
    if (count == 0) return LIMN_OK;
    float *positions = lm_load_allocate(loader, count, 3 * sizeof(float));
    limn_material material = marks->material;
    limn_mesh_desc desc = {.name = lm_load_string(loader, name),
                           .vertex_count = count,
                           .positions = positions,
                           .normals = gather_mark_normals(loader, marks, count),
                           .colors = gather_mark_colors(loader, marks, count),
                           .material_count = 1,
                           .materials = &material};
    LM_TRY(loader->status);
    count_primitives(&desc, marks->corners, marks->count);

    PointBounds bounds = empty_point_bounds();
    for (size_t i = 0; i < count; i++)
        grow_point_bounds(&bounds, marks->positions[mark_position(marks, i)]);
    Vec3 origin = file_origin(bounds);
    for (size_t i = 0; i < count; i++)
        vec3_to_floats(vec3_sub(marks->positions[mark_position(marks, i)], origin),
                       &positions[3 * i]);

    if (!material.generation) material = lm_neutral_mark_material(loader, &desc);
    if (desc.point_count) lm_size_points(loader, material, count);
    limn_mesh mesh;
    LM_TRY(lm_load_mesh(loader, &desc, &mesh));
    LM_TRY(lm_load_instance(loader, desc.name, mesh, (Anchor){0}, limn_translation(origin)));
    lm_load_release(loader, block_count);
    return LIMN_OK;
}
