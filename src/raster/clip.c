// Sutherland and Hodgman, "Reentrant polygon clipping", 1974, in double precision.
#include "raster/clip.h"

typedef struct ClipCorner {
    Vec3 at;
    int vertex; // in the meshlet, or -1 for one made here
} ClipCorner;

typedef struct ClipPolygon {
    ClipCorner corners[CLIPPED_CORNERS];
    int count;
} ClipPolygon;

// Not negative inside.
static double plane_distance(const Frame *frame, int plane, Vec3 p) {
    if (plane == 0) return p.z - frame->near_plane;
    double limit = frame->guard_band * (frame->view.orthographic ? 1 : p.z),
           coordinate = plane <= 2 ? p.x : p.y;
    return plane % 2 ? limit + coordinate : limit - coordinate;
}

// Always going from the inside out gives two triangles that share the edge the same point.
static ClipCorner crossing(const Frame *frame, int plane, Vec3 inside, Vec3 outside) {
    double before = plane_distance(frame, plane, inside),
           after = plane_distance(frame, plane, outside);
    Vec3 at = vec3_add_scaled(inside, vec3_sub(outside, inside), before / (before - after));
    at.z = LM_MAX(at.z, frame->near_plane);
    return (ClipCorner){at, -1};
}

static ClipPolygon clip_to_plane(const Frame *frame, int plane, const ClipPolygon *polygon) {
    ClipPolygon kept = {.count = 0};
    for (int i = 0; i < polygon->count; i++) {
        ClipCorner from = polygon->corners[i], to = polygon->corners[(i + 1) % polygon->count];
        bool from_inside = plane_distance(frame, plane, from.at) >= 0,
             to_inside = plane_distance(frame, plane, to.at) >= 0;
        // Rounding can bend a sliver so that it crosses a plane more than twice.
        if (from_inside && kept.count < CLIPPED_CORNERS) kept.corners[kept.count++] = from;
        if (from_inside != to_inside && kept.count < CLIPPED_CORNERS)
            kept.corners[kept.count++] = crossing(frame, plane, from_inside ? from.at : to.at,
                                                  from_inside ? to.at : from.at);
    }
    return kept;
}

static int32_t snap_into_guard_band(double coordinate) {
    return (int32_t)lrint(fmin(fmax(coordinate, -GUARD_BAND), GUARD_BAND));
}

static void append_corner(const Frame *frame, const ProjectedMeshlet *meshlet, ClipCorner corner,
                          ClippedPieces *pieces) {
    ProjectedMeshlet *out = &pieces->projected;
    int index = pieces->triangles.vertex_count++;
    if (corner.vertex >= 0) { // exactly as its unclipped neighbours have it
        out->x[index] = meshlet->x[corner.vertex];
        out->y[index] = meshlet->y[corner.vertex];
        out->nearness[index] = meshlet->nearness[corner.vertex];
        return;
    }
    double scale = frame->view.orthographic ? 1 : 1 / corner.at.z;
    out->x[index] = frame->center_x + snap_into_guard_band(corner.at.x * scale);
    out->y[index] = frame->center_y + snap_into_guard_band(corner.at.y * scale);
    out->nearness[index] = (float)(frame->view.orthographic ? -corner.at.z : scale);
}

static bool corner_precedes(Vec3 a, Vec3 b) {
    return a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z < b.z;
}

void lm_clip_triangle(const Frame *frame, const ProjectedMeshlet *meshlet,
                      const ClipVertices *vertices, size_t triangle, ClippedPieces *pieces) {
    ClipCorner corners[3];
    for (int k = 0; k < 3; k++) {
        int vertex = meshlet->triangles->corners[k][triangle];
        corners[k] = (ClipCorner){
            {vertices->x[vertex], vertices->y[vertex], vertices->depth[vertex]}, vertex};
        if (!vec3_is_finite(corners[k].at)) return;
    }
    // Two faces that lie back to back are cut in the same order, and so into the same pieces.
    int turned = corner_precedes(corners[2].at, corners[1].at);
    ClipPolygon polygon = {{corners[0], corners[1 + turned], corners[2 - turned]}, 3};
    for (int plane = 0; plane < CLIP_PLANES && polygon.count >= 3; plane++)
        polygon = clip_to_plane(frame, plane, &polygon);
    if (polygon.count < 3) return;

    MeshletTriangles *out = &pieces->triangles;
    int first = out->vertex_count;
    for (int i = 0; i < polygon.count; i++)
        append_corner(frame, meshlet, polygon.corners[i], pieces);
    for (int i = 1; i + 1 < polygon.count; i++) {
        int piece = out->triangle_count++;
        out->corners[0][piece] = (uint8_t)first;
        out->corners[1 + turned][piece] = (uint8_t)(first + i);
        out->corners[2 - turned][piece] = (uint8_t)(first + i + 1);
        out->numbers[piece] = meshlet->triangles->numbers[triangle];
    }
}
