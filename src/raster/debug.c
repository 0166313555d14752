#include "raster/debug.h"

#include "raster/bins.h"

void lm_adapt_to_debug(limn_render_desc *desc) {
    if (!desc->debug) return;
    desc->tonemap = LIMN_TONEMAP_NONE;
    if (desc->debug == LIMN_DEBUG_TILES || desc->debug == LIMN_DEBUG_LIGHTS) return;
    desc->shader = LIMN_SHADER_NORMAL;
    desc->ground = desc->show_environment = false;
    if (desc->debug == LIMN_DEBUG_DEPTH) desc->antialiasing = 1;
}

// ---- Scales ------------------------------------------------------------------------------------

// Depth's scale is logarithmic, and that of the tiles a square root, since a few hold most
// triangles.
static double value_at_share(limn_debug debug, const DebugView *view, double share) {
    if (debug == LIMN_DEBUG_DEPTH) return view->low * pow(view->high / view->low, share);
    return debug == LIMN_DEBUG_TILES ? round(view->high * share * share) : view->high * share;
}

static float share_of_value(limn_debug debug, const DebugView *view, float value) {
    float low = (float)view->low, high = (float)view->high;
    if (debug == LIMN_DEBUG_DEPTH) return high > low ? logf(value / low) / logf(high / low) : 0;
    return debug == LIMN_DEBUG_TILES ? sqrtf(value / high) : value / high;
}

// Near is white. Heat runs from blue through green and yellow to red.
static limn_color color_at_share(limn_debug debug, float share) {
    static const float heat[][3] = {{0.1f, 0.1f, 0.5f},
                                    {0.1f, 0.6f, 0.9f},
                                    {0.2f, 0.8f, 0.3f},
                                    {1, 0.9f, 0.15f},
                                    {0.9f, 0.1f, 0.1f}};
    share = LM_CLAMP(share, 0, 1);
    int stop = LM_MIN((int)(4 * share), 3);
    float roots[3], past = 4 * share - (float)stop;
    for (int c = 0; c < 3; c++)
        roots[c] = debug == LIMN_DEBUG_DEPTH
                       ? 1 - 0.85f * share
                       : heat[stop][c] + (heat[stop + 1][c] - heat[stop][c]) * past;
    return (limn_color){roots[0] * roots[0], roots[1] * roots[1], roots[2] * roots[2]};
}

// ---- Measuring ---------------------------------------------------------------------------------

static limn_result measure_depths(Rasterizer *rasterizer, const Frame *frame, DebugView *view) {
    size_t count = (size_t)frame->view.width * (size_t)frame->view.height;
    view->depths = lm_arena_push(&frame->context->frame_arena, count, sizeof *view->depths);
    if (!view->depths) return fail_out_of_memory(frame->context);
    limn_image image = {view->depths, frame->view.width, frame->view.height, LIMN_FORMAT_R32F, 0};
    image.stride = image_stride(&image);
    LM_TRY(lm_draw_depths(
        rasterizer, &(Frame){.purpose = FOR_DEPTH, .desc.depth = image, .view = frame->view}));
    float low = FLT_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        if (view->depths[i] > 0) low = LM_MIN(view->depths[i], low);
        high = LM_MAX(view->depths[i], high);
    }
    view->low = high > 0 ? low : 1;
    view->high = high > 0 ? high : 1;
    return LIMN_OK;
}

static limn_result count_tile_loads(const Frame *frame, DebugView *view) {
    view->loads =
        lm_arena_push(&frame->context->frame_arena, frame_tile_count(frame), sizeof *view->loads);
    if (!view->loads) return fail_out_of_memory(frame->context);
    for (size_t tile = 0; tile < frame_tile_count(frame); tile++) {
        uint32_t load = 0;
        for (size_t i = 0, count = lm_sort_tile_entries(frame, frame->workers, tile); i < count;
             i++) {
            const BinEntry *entry = frame->workers->sorted_entries[i];
            int chosen = __builtin_popcountll(entry->triangles.words[0]) +
                         __builtin_popcountll(entry->triangles.words[1]);
            load += (uint32_t)(chosen ? chosen : entry->small->triangles.triangle_count);
        }
        view->high = fmax(view->high, view->loads[tile] = load);
    }
    return LIMN_OK;
}

// Instances of one mesh that follow each other share their tables.
static limn_result number_meshlets(Frame *frame) {
    uint32_t *table = NULL;
    for (Draw *draw = frame->draws; draw < frame->draws + frame->draw_count; draw++) {
        const MeshletSet *set = draw->mesh->meshlets;
        if (!table || draw->mesh != draw[-1].mesh) {
            table = lm_arena_push(&frame->context->frame_arena, primitive_count(&draw->mesh->desc),
                                  sizeof *table);
            if (!table) return fail_out_of_memory(frame->context);
            for (const MeshPart *part = set->parts; part < set->parts + set->part_count; part++)
                for (uint32_t m = part->first_meshlet;
                     m < part->first_meshlet + part->meshlet_count; m++)
                    for (int i = 0; i < set->meshlets[m].triangles.triangle_count; i++)
                        table[part->first_triangle + set->meshlets[m].triangles.numbers[i]] = m;
        }
        draw->triangle_meshlets = table + draw->part->first_triangle;
    }
    return LIMN_OK;
}

limn_result lm_prepare_debug(Rasterizer *rasterizer, Frame *frame) {
    static const char *const titles[] = {[LIMN_DEBUG_DEPTH] = "DEPTH",
                                         [LIMN_DEBUG_TILES] = "TRIANGLES IN A TILE",
                                         [LIMN_DEBUG_LIGHTS] = "LIGHTS IN A TILE"};
    limn_debug debug = frame->desc.debug;
    if (debug == LIMN_DEBUG_MESHLETS) return number_meshlets(frame);
    if (!is_painted_view(debug)) return LIMN_OK;
    DebugView *view = lm_arena_push(&frame->context->frame_arena, 1, sizeof *view);
    if (!view) return fail_out_of_memory(frame->context);
    *view = (DebugView){.high = 2};
    if (debug == LIMN_DEBUG_DEPTH) LM_TRY(measure_depths(rasterizer, frame, view));
    if (debug == LIMN_DEBUG_TILES) LM_TRY(count_tile_loads(frame, view));
    if (debug == LIMN_DEBUG_LIGHTS)
        view->high = fmax(view->high, (double)round_up(frame->lighting.count, 2));
    double values[LEGEND_LABELS];
    for (int i = 0; i < LEGEND_LABELS; i++)
        values[i] = value_at_share(debug, view, (double)i / (LEGEND_LABELS - 1));
    view->legend = lm_make_legend(frame->view.width, frame->view.height, titles[debug], values);
    frame->debug = view;
    return LIMN_OK;
}

// ---- Painting ----------------------------------------------------------------------------------

// `x` and `y` are in the picture, `grey` is the brightness that it has there, and `heat` the tile's
// colour.
static limn_color debug_color(const Frame *frame, int x, int y, float grey, limn_color heat,
                              float *alpha) {
    const DebugView *view = frame->debug;
    limn_debug debug = frame->desc.debug;
    float share;
    *alpha = 1;
    switch (lm_legend_at(&view->legend, x, y, &share)) {
    case LEGEND_PANEL: return (limn_color){0.005f, 0.005f, 0.005f};
    case LEGEND_TEXT: return (limn_color){1, 1, 1};
    case LEGEND_BAR: return color_at_share(debug, share);
    default: break;
    }
    if (debug != LIMN_DEBUG_DEPTH)
        return scale_color(heat, 0.35f + 0.65f * sqrtf(LM_CLAMP(grey, 0, 1)));
    float depth = view->depths[(size_t)y * (size_t)frame->view.width + (size_t)x];
    if (depth > 0) return color_at_share(debug, share_of_value(debug, view, depth));
    *alpha = frame->desc.background_alpha;
    return frame->desc.background;
}

void lm_paint_debug(const Frame *frame, Tile *tile, size_t number) {
    limn_debug debug = frame->desc.debug;
    size_t count = debug == LIMN_DEBUG_TILES ? frame->debug->loads[number] : tile->light_count;
    limn_color heat = color_at_share(debug, share_of_value(debug, frame->debug, (float)count));
    for (int y = 0; y < tile->height; y++)
        for (int x = 0; x < tile->width; x++) {
            int block = y / 4 * TILE_BLOCKS_ACROSS + x / 4, lane = y % 4 * 4 + x % 4;
            float(*rgb)[BLOCK_PIXELS] = tile->color[block], *alpha = &tile->alpha[block][lane];
            float grey =
                (rgb[0][lane] + rgb[1][lane] + rgb[2][lane]) / 3 * (tile->open[block] ? *alpha : 1);
            limn_color color = debug_color(frame, tile->x + x, tile->y + y, grey, heat, alpha);
            rgb[0][lane] = color.r, rgb[1][lane] = color.g, rgb[2][lane] = color.b;
        }
    memset(tile->open, 255, sizeof tile->open); // so that every alpha is stored
}
