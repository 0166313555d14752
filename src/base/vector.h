// Small vectors and affine transforms, in double precision.
#pragma once

#include "base/base.h"

typedef limn_vec3 Vec3;

static inline Vec3 vec3_from_floats(const float *v) { return (Vec3){v[0], v[1], v[2]}; }
static inline Vec3 vec3_add(Vec3 a, Vec3 b) { return (Vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline Vec3 vec3_sub(Vec3 a, Vec3 b) { return (Vec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline Vec3 vec3_scale(Vec3 v, double s) { return (Vec3){v.x * s, v.y * s, v.z * s}; }
static inline Vec3 vec3_mul(Vec3 a, Vec3 b) { return (Vec3){a.x * b.x, a.y * b.y, a.z * b.z}; }
static inline Vec3 vec3_abs(Vec3 v) { return (Vec3){fabs(v.x), fabs(v.y), fabs(v.z)}; }
static inline double vec3_dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double vec3_length(Vec3 v) { return sqrt(vec3_dot(v, v)); }
static inline bool vec3_is_finite(Vec3 v) {
    return isfinite(v.x) && isfinite(v.y) && isfinite(v.z);
}

static inline Vec3 vec3_add_scaled(Vec3 a, Vec3 b, double s) {
    return vec3_add(a, vec3_scale(b, s));
}

static inline Vec3 vec3_cross(Vec3 a, Vec3 b) {
    return (Vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// A zero vector stays zero.
static inline Vec3 vec3_normalize(Vec3 v) {
    double length = vec3_length(v);
    return length > 0 ? vec3_scale(v, 1 / length) : v;
}

static inline void vec3_to_floats(Vec3 v, float *out) {
    out[0] = (float)v.x;
    out[1] = (float)v.y;
    out[2] = (float)v.z;
}

// Columns 0 to 2 are the images of the axes, and column 3 is the translation.
static inline Vec3 transform_column(const limn_transform *t, size_t column) {
    return (Vec3){t->m[4 * column], t->m[4 * column + 1], t->m[4 * column + 2]};
}

static inline Vec3 transform_direction(const limn_transform *t, Vec3 v) {
    Vec3 sum = vec3_scale(transform_column(t, 0), v.x);
    sum = vec3_add_scaled(sum, transform_column(t, 1), v.y);
    return vec3_add_scaled(sum, transform_column(t, 2), v.z);
}

static inline Vec3 transform_point(const limn_transform *t, Vec3 p) {
    return vec3_add(transform_direction(t, p), transform_column(t, 3));
}

// The local vector whose dot product with a local point measures that point along `direction`.
static inline Vec3 transform_transposed(const limn_transform *t, Vec3 direction) {
    return (Vec3){vec3_dot(transform_column(t, 0), direction),
                  vec3_dot(transform_column(t, 1), direction),
                  vec3_dot(transform_column(t, 2), direction)};
}

// The cofactors of three axes transform normals, even under a scale of zero. Over the determinant,
// they are the rows of the inverse.
typedef struct Cofactors {
    Vec3 columns[3];
    double determinant;
    bool is_singular, is_mirroring;
} Cofactors;

static inline Cofactors cofactors_of(const Vec3 axes[3]) {
    Cofactors c = {.columns = {vec3_cross(axes[1], axes[2]), vec3_cross(axes[2], axes[0]),
                               vec3_cross(axes[0], axes[1])}};
    c.determinant = vec3_dot(axes[0], c.columns[0]);
    c.is_singular = fabs(c.determinant) <= 1e-12 * vec3_length(axes[0]) * vec3_length(c.columns[0]);
    c.is_mirroring = c.determinant < 0 && !c.is_singular;
    return c;
}

static inline Cofactors cofactors_of_transform(const limn_transform *t) {
    return cofactors_of(
        (Vec3[]){transform_column(t, 0), transform_column(t, 1), transform_column(t, 2)});
}

static inline double mean_scale(const limn_transform *t) {
    return cbrt(fabs(cofactors_of_transform(t).determinant));
}

// A unit vector, or zero.
static inline Vec3 transform_normal(const Cofactors *cofactors, Vec3 normal) {
    const Vec3 *c = cofactors->columns;
    Vec3 sum = vec3_add_scaled(vec3_add_scaled(vec3_scale(c[0], normal.x), c[1], normal.y), c[2],
                               normal.z);
    return vec3_scale(vec3_normalize(sum), cofactors->is_mirroring ? -1 : 1);
}

static inline bool same_transform(const limn_transform *a, const limn_transform *b) {
    for (size_t i = 0; i < LM_COUNT(a->m); i++)
        if (a->m[i] != b->m[i]) return false;
    return true;
}

// Spells out the identity that sixteen zeros stand for.
limn_transform lm_explicit_transform(limn_transform t);

// Whether an explicit transform is finite and has the last row 0 0 0 1.
bool lm_is_affine(const limn_transform *t);

// An affine transform as kernels take it: in single precision, row by row.
typedef struct Matrix {
    float rows[3][4];
} Matrix;

typedef struct Ball {
    Vec3 center;
    double radius;
} Ball;
