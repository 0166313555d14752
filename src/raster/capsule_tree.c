#include "raster/capsule_tree.h"

#include "scene/spatial_order.h"

static Spot spot_in_view(const View *view, Vec3 point) {
    Vec3 p = view_direction(view, vec3_sub(point, view->eye));
    return (Spot){(float)LM_CLAMP(p.x, -1e18, 1e18), (float)LM_CLAMP(p.y, -1e18, 1e18),
                  (float)LM_CLAMP(p.z, -1e18, 1e18)};
}

// Replaces the boxes with those of the nodes that hold them.
static bool add_capsule_level(Box *boxes, size_t count, Arena *arena, CapsuleTree *tree) {
    size_t node_count = divide_up(count, CAPSULE_FAN);
    CapsuleBoxes *nodes = tree->levels[tree->level_count++] =
        lm_arena_push(arena, node_count, sizeof *nodes);
    for (size_t n = 0; nodes && n < node_count; n++) {
        Box whole = empty_box;
        for (size_t lane = 0, i = n * CAPSULE_FAN; lane < CAPSULE_FAN; lane++, i++) {
            if (i < count) whole = grown_box(grown_box(whole, boxes[i].low), boxes[i].high);
            for (int axis = 0; axis < 3; axis++) {
                nodes[n].center[axis][lane] =
                    i < count ? 0.5f * (boxes[i].low[axis] + boxes[i].high[axis]) : 0;
                nodes[n].extent[axis][lane] =
                    i < count ? 0.5001f * (boxes[i].high[axis] - boxes[i].low[axis]) : -1;
            }
        }
        boxes[n] = whole;
    }
    return nodes != NULL;
}

bool lm_build_capsule_tree(const Casters *casters, const View *view, Arena *arena,
                           CapsuleTree *tree) {
    size_t count = casters->capsule_count;
    *tree = (CapsuleTree){0};
    if (!count) return true;
    Spot *middles = lm_arena_push(arena, count, sizeof *middles);
    Box *boxes = lm_arena_push(arena, count, sizeof *boxes);
    tree->capsules = lm_arena_push(arena, count, sizeof *tree->capsules);
    if (!middles || !boxes || !tree->capsules) return false;
    for (size_t i = 0; i < count; i++)
        middles[i] = 0.5f * (spot_in_view(view, casters->capsules[i].ends[0]) +
                             spot_in_view(view, casters->capsules[i].ends[1]));
    const OrderedTriangle *order = lm_order_spots(middles, count, arena);
    if (!order) return false;

    for (size_t i = 0; i < count; i++) {
        const limn_capsule *capsule = &casters->capsules[order[i].triangle];
        Spot start = spot_in_view(view, capsule->ends[0]),
             end = spot_in_view(view, capsule->ends[1]), along = end - start;
        float radius = (float)fmin(capsule->radius, 1e18);
        tree->capsules[i] = (ViewCapsule){{start[0], start[1], start[2]},
                                          radius,
                                          {along[0], along[1], along[2]},
                                          casters->owners[order[i].triangle]};
        Box axis = grown_box((Box){start, start}, end);
        boxes[i] = (Box){axis.low - radius, axis.high + radius};
    }
    do {
        if (!add_capsule_level(boxes, count, arena, tree)) return false;
        count = divide_up(count, CAPSULE_FAN);
    } while (count > 1);
    return true;
}
