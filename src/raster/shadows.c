#include "raster/shadows.h"

#include "scene/bounds.h"

enum {
    SHARP_SIDE = 256,
    SHARP_BORDER = 2,
    SOFT_SIDE = 512,
    SOFT_BORDER = 64, // which bounds a penumbra's radius
    SHEET_SIZES = 4,  // each half the one before
    // Beyond this many lights, sheets shrink and texels grow, so that memory stays about the same.
    FULL_DETAIL_LIGHTS = 8,
    SHEET_BUDGET =
        256 << 20, // bytes, past which sheets that the last frames did not use are dropped
};

static const double sharp_texel_pixels = 2; // at most; a level's texels are up to twice as fine
static const double soft_texels_across_picture = 220;
static const double wall_texel_pixels = 4; // since a capsule's shadow is soft anyway

static const double widest_spot = 60; // degrees; a wider one gets a cube

// A dropped sheet's memory waits for the next one, since a moving scene drops them all every frame.
typedef struct SpareSheet {
    struct SpareSheet *next;
} SpareSheet;

typedef struct ShadowCache {
    SceneCache cache;
    ShadowMap *maps; // two for each of the frame's lights: of its casters, and of its walls
    size_t map_count, map_capacity;
    SpareSheet *spares[SHEET_SIZES];
    size_t bytes; // of the sheets in use
    unsigned clock;
} ShadowCache;

// Filters read four floats at a time, and so may reach into the cells.
static size_t sheet_bytes(const ShadowMap *map) {
    size_t texels = sheet_cells_start(map->source.side);
    return (texels + texels / SHEET_CELL / SHEET_CELL) * sizeof(float);
}

static SpareSheet **spare_sheets(ShadowCache *cache, const ShadowMap *map) {
    return &cache->spares[__builtin_ctz((unsigned)(SOFT_SIDE / map->source.side))];
}

// Returns null without memory.
static float *take_sheet_memory(limn_context *context, ShadowCache *cache, const ShadowMap *map) {
    SpareSheet **spares = spare_sheets(cache, map), *spare = *spares;
    if (spare) *spares = spare->next;
    float *depths =
        spare ? (void *)spare : lm_heap_allocate(&context->texture_heap, sheet_bytes(map));
    if (depths) cache->bytes += sheet_bytes(map);
    return depths;
}

static void give_back_sheet_memory(ShadowCache *cache, const ShadowMap *map, void *depths) {
    SpareSheet **spares = spare_sheets(cache, map);
    *spares = memcpy(depths, &(SpareSheet){*spares}, sizeof(SpareSheet));
    cache->bytes -= sheet_bytes(map);
}

// Drops the sheets that have gone unused for at least `age` frames.
static void drop_sheets(ShadowCache *cache, ShadowMap *map, unsigned age) {
    size_t kept = 0;
    for (ShadowSheet *sheet = map->sheets; sheet < map->sheets + map->sheet_count; sheet++)
        if (cache->clock - atomic_load(&sheet->last_used) < age)
            memmove(&map->sheets[kept++], sheet, sizeof *sheet);
        else
            give_back_sheet_memory(cache, map, sheet->depths);
    map->sheet_count = kept;
}

static void destroy_shadow_cache(limn_context *context, SceneCache *header) {
    ShadowCache *cache = (ShadowCache *)header;
    for (size_t i = 0; i < cache->map_count; i++) {
        drop_sheets(cache, &cache->maps[i], 0);
        lm_free(context, cache->maps[i].sheets);
    }
    for (size_t i = 0; i < SHEET_SIZES; i++)
        for (SpareSheet *spare = cache->spares[i], *next; spare; spare = next) {
            next = spare->next;
            lm_heap_free(&context->texture_heap, spare);
        }
    lm_free(context, cache->maps);
    lm_free(context, cache);
}

static int inner_side(const ShadowMap *map) { return map->source.side - 2 * map->source.border; }

// The width and the corner keep to a grid, so that moving casters do not make still shadows crawl.
static void fit_around_scene(const limn_scene *scene, ShadowMap *map) {
    double low[3], high[3];
    lm_scene_extent(scene, map->casters, map->axes, low, high);
    double needed = fmax(fmax(high[0] - low[0], high[1] - low[1]), 1e-3 * (high[2] - low[2]));
    map->width = exp2(ceil(4 * log2(fmax(1.02 * needed, 1e-30))) / 4);
    double texel = map->width / inner_side(map);
    map->origin = vec3_scale(map->axes[2], low[2] - 0.01 * map->width);
    for (int i = 0; i < 2; i++)
        map->origin = vec3_add_scaled(map->origin, map->axes[i],
                                      texel * round((low[i] + high[i]) / (2 * texel)));
    map->near_plane = 1e-3 * map->width;
}

static void place_map(const limn_scene *scene, ShadowMap *map) {
    const ShadowSource *source = &map->source;
    View view = lm_make_view(
        scene, &(limn_camera_desc){.target = source->direction, .up = {0.1, 1, 0.03}}, 1, 1);
    map->axes[0] = view.right;
    map->axes[1] = view.down;
    map->axes[2] = view.forward;
    fit_around_scene(scene, map);
    if (source->type == LIMN_LIGHT_DIRECTIONAL) return;
    map->near_plane = 1e-6 * map->width;
    map->origin = source->position;
    map->width = 2 * tan(source->half_angle);
}

static ShadowSource describe_source(const limn_light_desc *light, float radius,
                                    size_t light_count) {
    ShadowSource source = {0};
    source.type = light->type == LIMN_LIGHT_SPOT && spot_outer_angle(light) > widest_spot
                      ? LIMN_LIGHT_POINT
                      : light->type;
    source.direction =
        source.type == LIMN_LIGHT_POINT
            ? (Vec3){0, 0, 1}
            : vec3_scale(vec3_normalize(light->direction), source.type == LIMN_LIGHT_SPOT ? 1 : -1);

    if (source.type != LIMN_LIGHT_DIRECTIONAL) {
        source.position = light->position;
        source.range = light->range;
        source.half_angle =
            (source.type == LIMN_LIGHT_SPOT ? spot_outer_angle(light) + 1 : 45) * (LM_PI / 180);
    }
    bool is_soft = radius >= least_soft_radius;
    source.softness = is_soft ? tanf(radius) : 0;
    source.side = is_soft ? SOFT_SIDE : SHARP_SIDE >> (light_count > 64) >> (light_count > 256);
    source.border = is_soft ? SOFT_BORDER : SHARP_BORDER;
    return source;
}

static void aim_map_at_view(const Frame *frame, ShadowMap *map) {
    const View *view = &frame->view;
    size_t light_count = frame->lighting.count;
    bool only_tests = map->casters.wanted == STOPS_CAPSULES && !frame->desc.ground;
    for (int i = 0; i < 3; i++)
        measure_in_view(view, map->origin, vec3_scale(map->axes[i], i < 2 ? 1 / map->width : 1),
                        map->from_view.rows[i]);
    map->texel = (float)(map->width / inner_side(map));
    double pixels = map->source.softness > 0
                        ? fmax(LM_MIN(view->width, view->height) / soft_texels_across_picture, 1.5)
                        : (only_tests ? wall_texel_pixels : sharp_texel_pixels) *
                              sqrt(fmax((double)light_count / FULL_DETAIL_LIGHTS, 1));
    map->wanted_texel = (float)(pixels / view->focal);
}

static bool same_vector(Vec3 a, Vec3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

static bool same_layout(const ShadowSource *a, const ShadowSource *b) {
    return a->type == b->type && a->side == b->side && a->softness == b->softness;
}

static bool same_source(const ShadowSource *a, const ShadowSource *b) {
    return same_layout(a, b) && same_vector(a->position, b->position) &&
           same_vector(a->direction, b->direction) && a->range == b->range &&
           a->half_angle == b->half_angle;
}

// A sheet that is drawn before tiles ask for it saves drawing those twice. The guess does not
// change the picture, so it may go without memory.
static void expect_sheet(Frame *frame, ShadowMap *map, int32_t key) {
    SheetRequest *request = lm_arena_push(&frame->context->frame_arena, 1, sizeof *request);
    if (!request) return;
    *request = (SheetRequest){frame->expected_sheets, map, key};
    frame->expected_sheets = request;
}

// Those who cast into one of the two maps of each light.
typedef struct MapCasters {
    Selection selection;
    uint64_t stamp; // 0 if there are none
} MapCasters;

static MapCasters find_map_casters(const Rasterizer *rasterizer, unsigned role) {
    Selection selection = {rasterizer->casters.roles, role};
    return (MapCasters){selection, role ? lm_caster_stamp(rasterizer->scene, selection) : 0};
}

// Returns null if nothing casts into it.
static ShadowMap *update_map(const limn_scene *scene, Frame *frame, size_t index,
                             MapCasters casters, const ShadowSource *source) {
    if (!casters.stamp) return NULL;
    ShadowCache *cache = (ShadowCache *)scene->caches[CACHE_SHADOWS];
    ShadowMap *map = &cache->maps[index];
    map->casters = casters.selection;
    if (map->stamp != casters.stamp || !same_source(&map->source, source)) {
        for (size_t i = 0; same_layout(&map->source, source) && i < map->sheet_count; i++)
            if (atomic_load(&map->sheets[i].last_used) == map->clock)
                expect_sheet(frame, map, map->sheets[i].key);
        drop_sheets(cache, map, 0);
        map->source = *source;
        map->stamp = casters.stamp;
        place_map(scene, map);
    }
    aim_map_at_view(frame, map);
    map->clock = cache->clock;
    return map;
}

static bool prepare_capsules(Rasterizer *rasterizer, Frame *frame) {
    Casters *casters = &rasterizer->casters;
    if (!casters->roles && !lm_find_casters(rasterizer->scene, &frame->desc, casters)) return false;
    rasterizer->stats->capsules = (uint32_t)casters->capsule_count;
    frame->casters = casters;
    return lm_build_capsule_tree(casters, &frame->view, &frame->context->frame_arena,
                                 &frame->capsules);
}

bool lm_prepare_shadows(Rasterizer *rasterizer, limn_shader main_shader, Frame *frame) {
    limn_scene *scene = rasterizer->scene;
    limn_context *context = scene->context;
    Lighting *lighting = &frame->lighting;
    ShadowCache *cache = lm_scene_cache(scene, CACHE_SHADOWS, sizeof *cache, destroy_shadow_cache);
    if (!cache || !prepare_capsules(rasterizer, frame) ||
        !lm_reserve(context, &cache->maps, &cache->map_capacity, 2 * lighting->count,
                    sizeof *cache->maps))
        return false;
    while (cache->map_count < 2 * lighting->count) cache->maps[cache->map_count++] = (ShadowMap){0};
    cache->clock += frame->purpose == FOR_PICTURE;
    for (unsigned age = 1024; age > 1 && cache->bytes > SHEET_BUDGET; age /= 2)
        for (size_t i = 0; i < cache->map_count; i++) drop_sheets(cache, &cache->maps[i], age);

    bool has_capsules = frame->capsules.level_count > 0;
    MapCasters casters = find_map_casters(rasterizer, CASTS_MAP),
               walls = find_map_casters(rasterizer, (has_capsules && !frame->desc.no_wall_tests) ||
                                                            frame->desc.ground
                                                        ? STOPS_CAPSULES
                                                        : 0);
    for (size_t i = 0; i < lighting->count; i++) {
        ShadeLight *light = &lighting->lights[i];
        if (light->is_fill) continue;
        ShadowSource source = describe_source(&lighting->descs[i], light->radius, lighting->count),
                     sharp = describe_source(&lighting->descs[i], 0, lighting->count);
        bool is_new = !cache->maps[2 * i].sheet_count;
        light->shadow = update_map(scene, frame, 2 * i, casters, &source);
        light->walls =
            update_map(scene, frame, 2 * i + 1, walls, frame->desc.ground ? &source : &sharp);
        light->has_capsules = has_capsules;
        // A view of the whole scene needs just the coarsest sheet of a soft shadow.
        if (light->shadow && is_new && source.softness > 0 && light->shader == main_shader)
            expect_sheet(frame, light->shadow, 0);
        lighting->has_shadows |= light->shadow || has_capsules;
    }
    return true;
}

// Where the sheet is, or would go.
static size_t sheet_place(const ShadowMap *map, int32_t key) {
    size_t low = 0;
    for (size_t count = map->sheet_count + 1; count > 1; count -= count / 2)
        if (map->sheets[low + count / 2 - 1].key < key) low += count / 2;
    return low;
}

static bool holds_sheet(const ShadowMap *map, size_t place, int32_t key) {
    return place < map->sheet_count && map->sheets[place].key == key;
}

const float *lm_find_sheet(const Frame *frame, RasterWorker *worker, ShadowMap *map, int32_t key) {
    size_t place = sheet_place(map, key);
    if (holds_sheet(map, place, key)) {
        ShadowSheet *sheet = &map->sheets[place];
        if (atomic_load_explicit(&sheet->last_used, memory_order_relaxed) != map->clock)
            atomic_store_explicit(&sheet->last_used, map->clock, memory_order_relaxed);
        return sheet->depths;
    }
    worker->must_repeat = true;
    SheetRequest *request = worker->requests;
    for (int recent = 0; request && recent < 32; request = request->next, recent++)
        if (request->map == map && request->key == key) return NULL;
    request = worker_take(frame, worker, sizeof *request);
    if (!request) return NULL;
    *request = (SheetRequest){worker->requests, map, key};
    worker->requests = request;
    return NULL;
}

// Under a local light the view is sheared, so that it is centred on the sheet.
static View sheet_view(const ShadowMap *map, int32_t key) {
    bool is_cube = map->source.type == LIMN_LIGHT_POINT;
    int last = (1 << KEY_ROW) - 1, face = is_cube ? (key & last) >> KEY_FACE : 4, axis = face / 2;
    int column = key & (is_cube ? (1 << KEY_FACE) - 1 : last), row = key >> KEY_ROW & last;
    double width = map->width / (1 << ((uint32_t)key >> KEY_LEVEL));
    double x = (column + 0.5) * width - map->width / 2, y = (row + 0.5) * width - map->width / 2;
    View view = {.eye = map->origin,
                 .right = map->axes[(axis + 1) % 3],
                 .down = map->axes[(axis + 2) % 3],
                 .forward = vec3_scale(map->axes[axis], face % 2 ? -1 : 1),
                 .focal = inner_side(map) / width,
                 .near_plane = map->near_plane,
                 .far_plane = map->source.range > 0 ? map->source.range : INFINITY,
                 .orthographic = map->source.type == LIMN_LIGHT_DIRECTIONAL,
                 .width = map->source.side,
                 .height = map->source.side};
    if (view.orthographic) {
        view.eye = vec3_add_scaled(vec3_add_scaled(view.eye, view.right, x), view.down, y);
    } else {
        view.right = vec3_add_scaled(view.right, view.forward, -x);
        view.down = vec3_add_scaled(view.down, view.forward, -y);
    }
    return view;
}

static float deepest_in_cell(const float *corner, int side) {
    Spot deepest = {0};
    LM_UNROLL
    for (int i = 0; i < SHEET_CELL * SHEET_CELL; i += 4) {
        Spot four;
        memcpy(&four, corner + i / SHEET_CELL * side + i % SHEET_CELL, sizeof four);
        deepest = pick_spot(four > deepest, four, deepest);
    }
    return LM_MAX(LM_MAX(deepest[0], deepest[1]), LM_MAX(deepest[2], deepest[3]));
}

static void summarize_sheet(float *depths, int side) {
    enum { MOST = SHARP_SIDE / SHEET_CELL };
    int count = side / SHEET_CELL;
    float own[MOST + 2][MOST + 2] = {0}, *cells = depths + sheet_cells_start(side);
    for (int y = 0; y < count; y++)
        for (int x = 0; x < count; x++)
            own[y + 1][x + 1] = deepest_in_cell(depths + SHEET_CELL * (y * side + x), side);
    for (int y = 0; y < count; y++)
        for (int x = 0; x < count; x++) {
            float deepest = 0;
            LM_UNROLL
            for (int i = 0; i < 9; i++) deepest = LM_MAX(deepest, own[y + i / 3][x + i % 3]);
            *cells++ = deepest;
        }
}

static limn_result add_sheet(Rasterizer *rasterizer, const SheetRequest *request) {
    limn_scene *scene = rasterizer->scene;
    limn_context *context = scene->context;
    ShadowMap *map = request->map;
    size_t place = sheet_place(map, request->key);
    if (holds_sheet(map, place, request->key)) return LIMN_OK;
    if (!lm_reserve(context, &map->sheets, &map->sheet_capacity, map->sheet_count + 1,
                    sizeof *map->sheets))
        return fail_out_of_memory(context);
    View view = sheet_view(map, request->key);
    ShadowCache *cache = (ShadowCache *)scene->caches[CACHE_SHADOWS];
    float *depths = take_sheet_memory(context, cache, map);
    if (!depths) return fail_out_of_memory(context);
    limn_result result = lm_draw_casters(rasterizer, map->casters, &view, depths);
    if (result != LIMN_OK) {
        give_back_sheet_memory(cache, map, depths);
        return result;
    }
    if (map->source.softness == 0) summarize_sheet(depths, map->source.side);
    memmove(map->sheets + place + 1, map->sheets + place,
            (map->sheet_count++ - place) * sizeof *map->sheets);
    map->sheets[place] = (ShadowSheet){request->key, map->clock - 1, depths};

    return LIMN_OK;
}

static limn_result add_sheets(Rasterizer *rasterizer, SheetRequest **requests) {
    for (; *requests; *requests = (*requests)->next) LM_TRY(add_sheet(rasterizer, *requests));
    return LIMN_OK;
}

limn_result lm_draw_requested_sheets(Rasterizer *rasterizer, Frame *frame) {
    for (int i = 0; i < frame->worker_count; i++)
        LM_TRY(add_sheets(rasterizer, &frame->workers[i].requests));
    return add_sheets(rasterizer, &frame->expected_sheets);
}
