// Vector arithmetic for the programs, which see only the public headers.
#pragma once

#include "limn/limn.h"

#include <math.h>

static inline limn_vec3 add_scaled(limn_vec3 a, limn_vec3 b, double factor) {
    return (limn_vec3){a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor};
}

static inline limn_vec3 scaled(limn_vec3 a, double factor) {
    return add_scaled((limn_vec3){0}, a, factor);
}
static inline limn_vec3 between(limn_vec3 from, limn_vec3 to) { return add_scaled(to, from, -1); }
static inline double dot(limn_vec3 a, limn_vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static inline limn_vec3 cross(limn_vec3 a, limn_vec3 b) {
    return (limn_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double length(limn_vec3 a) { return hypot(hypot(a.x, a.y), a.z); }
static inline double distance_between(limn_vec3 a, limn_vec3 b) { return length(between(b, a)); }

static inline limn_vec3 point_between(limn_vec3 a, limn_vec3 b) {
    return (limn_vec3){(a.x + b.x) / 2, (a.y + b.y) / 2, (a.z + b.z) / 2};
}

static inline limn_vec3 unit(limn_vec3 a) {
    double size = length(a);
    return size > 0 ? scaled(a, 1 / size) : a;
}
