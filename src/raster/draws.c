#include "raster/draws.h"

#include "base/jobs.h"

enum { DRAWS_PER_JOB = 256 };

// Thin glass up to this roughness blurs too little to show, and is blended in its exact order.
static const float clear_roughness = 0.1f;

static uint32_t draw_material_slot(const limn_scene *scene, const Draw *draw) {
    return material_slot(scene, draw->instance, draw->mesh, draw->part->material_slot);
}

// The mesh's axes and origin in view space. Subtracting the eye in double precision keeps a scene
// far from the origin as steady as one at it.
typedef struct Placement {
    Vec3 axes[3], origin;
} Placement;

static Placement place_in_view(const View *view, const limn_transform *transform) {
    Placement placement = {
        .origin = view_direction(view, vec3_sub(transform_column(transform, 3), view->eye))};
    for (size_t i = 0; i < 3; i++)
        placement.axes[i] = view_direction(view, transform_column(transform, i));
    return placement;
}

// The greatest dot product of `normal` with a point of the part's box.
static double part_reach(const Placement *placement, const MeshPart *part, Vec3 normal) {
    double reach = vec3_dot(placement->origin, normal);
    for (int i = 0; i < 3; i++) {
        double along = vec3_dot(placement->axes[i], normal);
        reach += along * part->center[i] + fabs(along) * part->extent[i];
    }
    return reach;
}

static bool is_in_view(const View *view, const Placement *placement, const Draw *draw) {
    const MeshPart *part = draw->part;
    for (int i = 0; i < 4; i++) {
        ViewSide side =
            view_side(view, i, draw->mesh->desc.triangle_count ? 0 : LIMN_MAX_MARK_SIZE);
        if (part_reach(placement, part, side.inwards) < side.least) return false;
    }
    return part_reach(placement, part, (Vec3){0, 0, 1}) >= 0.999 * view->near_plane &&
           part_reach(placement, part, (Vec3){0, 0, -1}) >= -1.001 * view->far_plane;
}

static Ball instance_ball(const limn_scene *scene, const Instance *instance) {
    const MeshletSet *set = instance_meshlets(scene, instance);
    const limn_transform *transform = &instance->world;
    Ball ball = {.radius = 0};
    for (uint32_t p = 0; p < set->part_count; p++) {
        const MeshPart *part = &set->parts[p];
        Vec3 center = transform_point(transform, vec3_from_floats(part->center)), reach = {0};
        for (size_t i = 0; i < 3; i++)
            reach =
                vec3_add_scaled(reach, vec3_abs(transform_column(transform, i)), part->extent[i]);
        if (p == 0) ball.center = center;
        ball.radius =
            fmax(ball.radius, vec3_length(vec3_sub(center, ball.center)) + vec3_length(reach));
    }
    return ball;
}

const Ball *lm_instance_balls(const limn_scene *scene) {
    size_t slot_count = instance_slot_count(scene);
    Ball *balls = lm_arena_push(&scene->context->frame_arena, slot_count, sizeof *balls);
    for (size_t i = 0; balls && i < slot_count; i++)
        balls[i] = visible_instance(scene, i) ? instance_ball(scene, visible_instance(scene, i))
                                              : (Ball){.radius = 0};
    return balls;
}

// Lists the slots of the visible instances, but for those whose balls lie beside the view.
static size_t list_candidates(const limn_scene *scene, const Frame *frame, uint32_t *slots) {
    WorldSides sides = lm_world_sides(&frame->view, 0);
    size_t count = 0;
    for (uint32_t slot = 0; slot < instance_slot_count(scene); slot++)
        if (!(frame->balls && is_beside_view(&sides, frame->balls[slot])) &&
            selected_instance(scene, frame->selection, slot))
            slots[count++] = slot;
    return count;
}

static limn_result list_draws(const limn_scene *scene, Frame *frame) {
    Arena *arena = &scene->context->frame_arena;
    uint32_t *slots = lm_arena_push(arena, instance_slot_count(scene), sizeof *slots);
    if (!slots) return fail_out_of_memory(scene->context);
    size_t count = list_candidates(scene, frame, slots), draw_count = 0;
    uint64_t triangle_count = 0;
    for (size_t i = 0; i < count; i++) {
        const Instance *instance = visible_instance(scene, slots[i]);
        draw_count += instance_meshlets(scene, instance)->part_count;
        triangle_count += primitive_count(&instance_mesh(scene, instance)->desc);
    }
    if (triangle_count > LIMN_MAX_TRIANGLES)
        return lm_fail(scene->context, LIMN_ERROR_LIMIT,
                       "the scene shows %llu triangles, past the limit of %d",
                       (unsigned long long)triangle_count, LIMN_MAX_TRIANGLES);
    frame->draws = lm_arena_push(arena, draw_count, sizeof(Draw));
    if (!frame->draws) return fail_out_of_memory(scene->context);

    int32_t number = 0;
    for (size_t i = 0; i < count; i++) {
        const Instance *instance = visible_instance(scene, slots[i]);
        const MeshletSet *set = instance_meshlets(scene, instance);
        for (uint32_t p = 0; p < set->part_count; p++) {
            Draw *draw = &frame->draws[frame->draw_count++];
            draw->instance = instance;
            draw->slot = slots[i];
            draw->mesh = instance_mesh(scene, instance);
            draw->deformation = instance_deformation(instance);
            draw->meshlets = set;
            draw->part = &set->parts[p];
            draw->first_number = number;
            number += (int32_t)draw->part->triangle_count;
        }
    }
    return LIMN_OK;
}

static void set_matrix_column(Matrix *matrix, int column, Vec3 v) {
    matrix->rows[0][column] = (float)v.x;
    matrix->rows[1][column] = (float)v.y;
    matrix->rows[2][column] = (float)v.z;
}

// At most how much smaller something looks in the view than in the mesh's space: an angle under
// perspective, and otherwise a length. Gershgorin's circles bound the squared singular values.
static double shrinkage(const View *view, const Placement *placement, const Cofactors *inverse) {
    double stretch = 0, inverse_stretch = 0;
    for (int i = 0; i < 3; i++) {
        double sums[2] = {0};
        for (int j = 0; j < 3; j++) {
            sums[0] += fabs(vec3_dot(placement->axes[i], placement->axes[j]));
            sums[1] += fabs(vec3_dot(inverse->columns[i], inverse->columns[j]));
        }
        stretch = LM_MAX(stretch, sums[0]);
        inverse_stretch = LM_MAX(inverse_stretch, sums[1]);
    }
    return sqrt((view->orthographic ? 1 : stretch) * inverse_stretch) / fabs(inverse->determinant);
}

static void orient_draw(const View *view, const Placement *placement, Draw *draw) {
    double scale = view->focal * SUBPIXELS;
    for (int column = 0; column < 4; column++) {
        Vec3 v = column < 3 ? placement->axes[column] : placement->origin;
        set_matrix_column(&draw->to_clip, column, (Vec3){v.x * scale, v.y * scale, v.z});
    }

    Cofactors inverse = cofactors_of(placement->axes);
    const Vec3 *cofactors = inverse.columns;
    double size = 0;
    for (int i = 0; i < 3; i++) size += vec3_dot(cofactors[i], cofactors[i]);
    draw->flattened = inverse.is_singular;
    draw->mirrored = inverse.is_mirroring;
    for (int i = 0; i < 3; i++) {
        Vec3 normal = vec3_scale(cofactors[i], (draw->mirrored ? -1 : 1) / sqrt(size));
        if (draw->shader == LIMN_SHADER_NORMAL)
            normal = along_axes((SceneAxes){view->right, view->down, view->forward}, normal);
        set_matrix_column(&draw->normals_to_shader, i, normal);
    }
    if (draw->flattened) return;
    Vec3 to_eye = vec3_scale(view->orthographic ? (Vec3){0, 0, 1} : placement->origin,
                             -1 / inverse.determinant);
    Vec3 eye = {vec3_dot(cofactors[0], to_eye), vec3_dot(cofactors[1], to_eye),
                vec3_dot(cofactors[2], to_eye)};
    vec3_to_floats(view->orthographic ? vec3_normalize(eye) : eye, draw->eye);
    draw->eye[3] = !view->orthographic;
    draw->snapping_angle = (float)(1.5 / scale * shrinkage(view, placement, &inverse));
}

typedef struct DrawSetup {
    const limn_scene *scene;
    Frame *frame;
} DrawSetup;

static void place_draws(void *shared, size_t index, int worker) {
    (void)worker;
    const DrawSetup *setup = shared;
    const Frame *frame = setup->frame;
    for (size_t i = index * DRAWS_PER_JOB;
         i < LM_MIN((index + 1) * DRAWS_PER_JOB, frame->draw_count); i++) {
        Draw *draw = &frame->draws[i];
        Placement placement = place_in_view(&frame->view, &draw->instance->world);
        draw->in_view = frame->desc.no_culling || is_in_view(&frame->view, &placement, draw);
        if (!draw->in_view) continue;
        const Material *material =
            material_in_slot(setup->scene, draw_material_slot(setup->scene, draw));
        draw->shader = choose_shader(frame->desc.shader, draw->instance, material);
        const limn_mesh_desc *mesh = &draw->mesh->desc;
        if (!mesh->triangle_count && !mesh->normals && frame->desc.debug < LIMN_DEBUG_CHECKER)
            draw->shader = LIMN_SHADER_TEXTURE;
        orient_draw(&frame->view, &placement, draw);
    }
}

static MaterialUse material_use(const Frame *frame, const Draw *draw) {
    if (!frame->desc.color.pixels) return USE_QUERY_ALPHA;
    switch (draw->shader) {
    case LIMN_SHADER_PBR: return USE_PBR;
    case LIMN_SHADER_PHONG: return USE_PHONG;
    case LIMN_SHADER_TEXTURE: return USE_UNLIT;
    default: return USE_ALPHA;
    }
}

static float solid_thickness(const Draw *draw) {
    const float *extent = draw->part->extent;
    float thickness = draw->material->desc.thickness;
    if (thickness == 0) thickness = 2 * LM_MIN(LM_MIN(extent[0], extent[1]), extent[2]);
    double scale = 0;
    for (size_t i = 0; i < 3; i++)
        scale += vec3_length(transform_column(&draw->instance->world, i)) / 3;
    return (float)(thickness * scale);
}

// Returns false if the draw has no part in the frame.
static bool apply_material(const Frame *frame, Draw *draw) {
    const ShadeMaterial *material = draw->material;
    const limn_material_desc *desc = &material->desc;
    const limn_mesh_desc *mesh = &draw->mesh->desc;
    bool has_mask = desc->alpha_mode == LIMN_ALPHA_MASK,
         alpha_varies = material->maps[MAP_ALPHA].chain || mesh->colors;
    bool is_glass = frame->desc.color.pixels && draw->shader == LIMN_SHADER_PBR &&
                    material->features & FEATURE_SHEET;
    draw->shows_backdrop =
        is_glass && (desc->solid || (desc->roughness > clear_roughness && desc->ior > 1));
    draw->thickness = is_glass && desc->solid ? solid_thickness(draw) : 0;
    bool blends = (desc->alpha_mode == LIMN_ALPHA_BLEND && (alpha_varies || desc->alpha < 1)) ||
                  (is_glass && !draw->shows_backdrop);
    draw->opacity = blends                     ? OPACITY_BLENDED
                    : has_mask && alpha_varies ? OPACITY_MASKED
                                               : OPACITY_SOLID;
    draw->two_sided = desc->two_sided || frame->purpose == FOR_SHADOWS || !mesh->triangle_count;
    float size = mesh->point_count      ? (desc->point_size > 0 ? desc->point_size : 2)
                 : desc->line_width > 0 ? desc->line_width
                                        : 1;
    draw->mark_radius = mesh->triangle_count ? 0 : size * SUBPIXELS / 2;
    draw->mirrored &= mesh->triangle_count > 0;

    if (has_mask && desc->alpha < desc->alpha_cutoff) return false;
    if (frame->purpose == FOR_SHADOWS) return mesh->triangle_count && !is_shadowless(desc);
    if (frame->purpose == FOR_BACKDROP) return !draw->shows_backdrop;
    return mesh->triangle_count || frame->desc.mode == LIMN_MODE_RASTER;
}

// Gives each draw in view its material, prepared once for all who share it, and drops the others.
static bool attach_materials(limn_scene *scene, Frame *frame) {
    Arena *arena = &scene->context->frame_arena;
    size_t slot_count = material_slot_count(scene), kept = 0;
    ShadeMaterial *(*prepared)[USE_PBR + 1] = lm_arena_push(arena, slot_count, sizeof *prepared);
    if (!prepared) return false;
    memset(prepared, 0, slot_count * sizeof *prepared);

    for (size_t i = 0; i < frame->draw_count; i++) {
        Draw *draw = &frame->draws[i];
        if (!draw->in_view) continue;
        uint32_t slot = draw_material_slot(scene, draw);
        MaterialUse use = material_use(frame, draw);
        ShadeMaterial **shade = &prepared[slot][use];
        if (!*shade) {
            *shade = lm_arena_push(arena, 1, sizeof **shade);
            if (!*shade || !lm_prepare_material(scene, material_in_slot(scene, slot),
                                                frame->desc.filter, use, *shade))
                return false;
        }
        draw->material = *shade;
        if (apply_material(frame, draw)) frame->draws[kept++] = *draw;
    }
    frame->draw_count = kept;
    return true;
}

limn_result lm_collect_draws(limn_scene *scene, Frame *frame) {
    LM_TRY(list_draws(scene, frame));
    lm_parallel_for(scene->context, divide_up(frame->draw_count, DRAWS_PER_JOB), place_draws,
                    &(DrawSetup){scene, frame});
    return attach_materials(scene, frame) ? LIMN_OK : fail_out_of_memory(scene->context);
}

limn_result lm_complete_materials(limn_scene *scene, Frame *frame, uint32_t *textures_built) {
    const Draw *end = frame->draws + frame->draw_count;
    bool any_due = false;
    for (const Draw *draw = frame->draws; draw < end; draw++) {
        ShadeMaterial *material = draw->material;
        if (material->is_complete) continue;
        if (frame->desc.no_culling || atomic_load(&material->is_shown))
            any_due |= lm_call_for_maps(material, MAP_COUNT);
        else if (draw->opacity == OPACITY_MASKED)
            any_due |= lm_call_for_maps(material, MAP_ALPHA);
    }
    if (any_due) LM_TRY(lm_build_mip_chains(scene, textures_built));
    for (const Draw *draw = frame->draws; draw < end; draw++) {
        ShadeMaterial *material = draw->material;
        if (!material->is_complete && (any_due || atomic_load(&material->is_shown)))
            lm_settle_maps(material);
    }
    return LIMN_OK;
}
