// Positions as small vectors, which any CPU adds and compares at once.
#pragma once

#include "scene/scene.h"

// A position, and a lane that means nothing.
typedef float Spot __attribute__((vector_size(16)));
typedef int32_t SpotBits __attribute__((vector_size(16)));
typedef uint32_t SpotWords __attribute__((vector_size(16)));

static inline Spot position_spot(const Vertex *vertex) {
    SpotBits bits;
    memcpy(&bits, vertex, sizeof bits);
    return (Spot)(bits & (SpotBits){-1, -1, -1, 0}) + 0.0f; // without negative zeros
}

static inline Spot vertex_spot(const Mesh *mesh, size_t vertex) {
    return position_spot(&mesh->vertices[vertex]);
}

static inline Spot pick_spot(SpotBits mask, Spot yes, Spot no) {
    return (Spot)((mask & (SpotBits)yes) | (~mask & (SpotBits)no));
}

typedef struct Box {
    Spot low, high;
} Box;

static const Box empty_box = {{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}};

static inline Box grown_box(Box box, Spot spot) {
    return (Box){pick_spot(spot < box.low, spot, box.low),
                 pick_spot(spot > box.high, spot, box.high)};
}

// The cross product's z, x and y.
static inline Spot spot_cross(Spot a, Spot b) {
    return a * __builtin_shufflevector(b, b, 1, 2, 0, 3) -
           b * __builtin_shufflevector(a, a, 1, 2, 0, 3);
}

static inline float spot_dot(Spot a, Spot b) {
    Spot product = a * b;
    return product[0] + product[1] + product[2];
}

static inline void store_meshlet_positions(const Spot *spots, int count,
                                           MeshletPositions *positions) {
    for (int v = 0; count > 0 && v < MESHLET_VERTICES; v++) {
        LM_UNROLL
        for (int axis = 0; axis < 3; axis++)
            positions->along[axis][v] = spots[v < count ? v : 0][axis];
    }
}
