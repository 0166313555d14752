// Lists a scene's emitters and suns.
#include "path/lights.h"

#include "scene/spatial_order.h"

#include <stdlib.h>

typedef struct LightSearch {
    limn_scene *scene;
    const World *world;
    Lights *lights;
} LightSearch;

static bool add_emitter(const LightSearch *search, const Emitter *emitter) {
    Lights *lights = search->lights;
    if (!lm_reserve(search->scene->context, &lights->emitters, &lights->emitter_capacity,
                    lights->emitter_count + 1, sizeof *emitter))
        return false;
    lights->emitters[lights->emitter_count++] = *emitter;
    lights->kinds |= 1u << emitter->kind;
    lights->have_maps |= emitter->surface != 0;
    return true;
}

// Null if the surface gives no light that is worth looking for.
static const limn_material_desc *emitting_material(const limn_scene *scene, uint32_t surface) {
    const Material *material = material_in_slot(scene, surface >> TRAIT_BITS);
    return material && !is_black(material->desc.emission) &&
                   !(surface & (TRAIT_UNLIT | TRAIT_SHOWS_NORMAL))
               ? &material->desc
               : NULL;
}

// How many entries the object needs: none unless some of it shines.
static size_t entries_of(const LightSearch *search, size_t slot) {
    const RayObject *object = &search->world->objects[slot];
    if (!(object->flat_layers | object->own_layers)) return 0;
    const limn_mesh_desc *mesh = &object->mesh->desc;
    for (size_t i = 0; i < face_material_count(object->mesh); i++)
        if (emitting_material(search->scene, search->world->surfaces[object->first_surface + i]))
            return object->is_sphere ? 1 : mesh->triangle_count;
    return 0;
}

// Starts from the least corner, so that two copies of a triangle come out the same.
static bool shape_triangle(const RayObject *object, uint32_t index, Emitter *emitter) {
    float corners[3][3], magnitude = 0;
    PositionKey keys[3];
    unsigned step = object->mirrored ? 2 : 1;
    for (int k = 0; k < 3; k++) {
        Vec3 exact = transform_point(&object->placement,
                                     vec3_from_floats(corner_position(object->mesh, index, k)));
        vec3_to_floats(exact, corners[k]);
        keys[k] = position_key(corners[k]);
        magnitude = fmaxf(magnitude, (float)vec3_length(exact));
    }
    unsigned first = least_of_keys(keys);
    const float *a = corners[first], *b = corners[(first + step) % 3],
                *c = corners[(first + 2 * step) % 3];
    for (int axis = 0; axis < 3; axis++) {
        emitter->triangle.first[axis] = a[axis] + 0.0f; // never -0
        emitter->triangle.to_second[axis] = b[axis] - a[axis] + 0.0f;
        emitter->triangle.to_third[axis] = c[axis] - a[axis] + 0.0f;
    }
    emitter->triangle.clearance = 16 * FLT_EPSILON * magnitude;
    double area = vec3_length(corners_normal(a, b, c));
    return area > 0 && isfinite(area);
}

static bool add_object_emitters(const LightSearch *search, size_t slot, size_t count,
                                int32_t *entries) {
    const RayObject *object = &search->world->objects[slot];
    for (uint32_t index = 0; index < count; index++) {
        uint32_t surface =
            search->world->surfaces[object->first_surface + face_material(object->mesh, index)];
        const limn_material_desc *material = emitting_material(search->scene, surface);
        entries[index] = -1;
        if (!material) continue;
        bool has_maps = material->emission_map.texture.generation || surface & TRAIT_ALPHA;
        Emitter emitter = {
            .radiance = material->emission,
            .kind = object->is_sphere ? EMITTER_SPHERE : EMITTER_TRIANGLE,
            .object = (int32_t)slot,
            .triangle_index = (int32_t)index,
            .surface = has_maps ? (int32_t)(surface | TRAIT_FRONT) : 0,
        };
        if (!object->is_sphere && !shape_triangle(object, index, &emitter)) continue;
        entries[index] = (int32_t)search->lights->emitter_count;
        if (!add_emitter(search, &emitter)) return false;
    }
    return true;
}

static int compare_shapes(const Emitter *a, const Emitter *b) {
    return memcmp(&a->triangle, &b->triangle, sizeof a->triangle); // NOLINT: no NaN and no -0
}

static int compare_emitters(const void *first, const void *second) {
    const Emitter *a = first, *b = second;
    int order = a->kind != b->kind ? a->kind - b->kind : compare_shapes(a, b);
    return order ? order : a->spare - b->spare;
}

// A face that stands twice shines once, unless the first has holes. `places` receives each
// emitter's new index.
static void merge_repeats(Lights *lights, int32_t *places) {
    for (size_t i = 0; i < lights->emitter_count; i++) lights->emitters[i].spare = (int32_t)i;
    qsort(lights->emitters, lights->emitter_count, sizeof(Emitter), compare_emitters);
    size_t kept = 0;
    for (size_t i = 0; i < lights->emitter_count; i++) {
        Emitter emitter = lights->emitters[i];
        if (!kept || emitter.kind != EMITTER_TRIANGLE ||
            lights->emitters[kept - 1].surface & TRAIT_ALPHA ||
            compare_shapes(&emitter, &lights->emitters[kept - 1]) != 0)
            lights->emitters[kept++] = emitter;
        places[emitter.spare] = (int32_t)kept - 1;
    }
    lights->emitter_count = kept;
}

static void renumber_entries(int32_t *entries, size_t count, const int32_t *places) {
    for (size_t i = 0; i < count; i++)
        if (entries[i] >= 0) entries[i] = places[entries[i]];
}

static bool add_punctual_lights(const LightSearch *search) {
    const Pool *pool = &search->scene->pools[KIND_LIGHT];
    Lights *lights = search->lights;
    View world_axes = {
        .eye = search->world->origin, .right = {1, 0, 0}, .down = {0, 1, 0}, .forward = {0, 0, 1}};
    lights->suns = lm_allocate(search->scene->context, pool->live_count, sizeof *lights->suns);
    for (size_t i = 0; lights->suns && i < pool->slot_count; i++) {
        limn_light_desc desc = lm_shining_light(search->scene, i);
        if (is_black(desc.intensity)) continue;
        ShadeLight light = lm_shade_light(&desc, &world_axes, 1);
        if (!light.is_local) {
            lights->suns[lights->sun_count++] = light;
            lights->sun_power += color_power(light.intensity);
        } else if (!add_emitter(search, &(Emitter){.point = light,
                                                   .radiance = light.intensity,
                                                   .kind = EMITTER_POINT})) {
            return false;
        }
    }
    return lights->suns != NULL;
}

bool lm_gather_lights(limn_scene *scene, const World *world, Lights *lights) {
    limn_context *context = scene->context;
    LightSearch search = {scene, world, lights};
    size_t *firsts = lights->first_entries =
        lm_allocate_zeroed(context, world->object_count + 1, sizeof *firsts);
    if (!firsts) return false;
    for (size_t slot = 0; slot < world->object_count; slot++)
        firsts[slot + 1] = firsts[slot] + entries_of(&search, slot);
    size_t entry_count = firsts[world->object_count];
    lights->entries = lm_allocate(context, entry_count, sizeof *lights->entries);
    if (!lights->entries) return false;
    for (size_t slot = 0; slot < world->object_count; slot++)
        if (!add_object_emitters(&search, slot, firsts[slot + 1] - firsts[slot],
                                 lights->entries + firsts[slot]))
            return false;
    if (!add_punctual_lights(&search)) return false;
    if (!lights->emitter_count) return true;

    int32_t *places = lm_allocate(context, lights->emitter_count, sizeof *places);
    if (!places) return false;
    merge_repeats(lights, places);
    renumber_entries(lights->entries, entry_count, places);
    bool built = lm_build_light_tree(context, world, lights, places);
    if (built) renumber_entries(lights->entries, entry_count, places);
    lm_free(context, places);
    return built;
}

void lm_free_lights(limn_context *context, Lights *lights) {
    void *arrays[] = {lights->emitters, lights->nodes, lights->entries, lights->first_entries,
                      lights->suns};
    for (size_t i = 0; i < LM_COUNT(arrays); i++) lm_free(context, arrays[i]);
    *lights = (Lights){0};
}
