#include "base/vector.h"

limn_transform limn_translation(limn_vec3 offset) {
    return (limn_transform){{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, offset.x, offset.y, offset.z, 1}};
}

limn_transform limn_scaling(limn_vec3 factors) {
    return (limn_transform){{[0] = factors.x, [5] = factors.y, [10] = factors.z, [15] = 1}};
}

limn_transform limn_rotation(limn_vec3 axis, double degrees) {
    Vec3 a = vec3_normalize(axis);
    double angle = vec3_length(a) > 0 ? degrees * (LM_PI / 180) : 0;
    double c = cos(angle), s = sin(angle), k = 1 - c;
    // clang-format off
    return (limn_transform){{
        k * a.x * a.x + c,       k * a.x * a.y + s * a.z, k * a.x * a.z - s * a.y, 0,
        k * a.y * a.x - s * a.z, k * a.y * a.y + c,       k * a.y * a.z + s * a.x, 0,
        k * a.z * a.x + s * a.y, k * a.z * a.y - s * a.x, k * a.z * a.z + c,       0,
        0,                       0,                       0,                       1}};
    // clang-format on
}

limn_transform lm_explicit_transform(limn_transform t) {
    for (int i = 15; i >= 0; i--)
        if (t.m[i] != 0) return t;
    return limn_scaling((Vec3){1, 1, 1});
}

bool lm_is_affine(const limn_transform *t) {
    for (size_t column = 0; column < 4; column++) {
        // Matrices that were multiplied or inverted in single precision miss by a rounding error.
        bool last_row_fits = fabs(t->m[4 * column + 3] - (column == 3)) < 1e-5;
        if (!last_row_fits || !vec3_is_finite(transform_column(t, column))) return false;
    }
    return true;
}

limn_transform limn_compose(limn_transform outer, limn_transform inner) {
    outer = lm_explicit_transform(outer);
    inner = lm_explicit_transform(inner);
    limn_transform product = {{0}};
    for (int column = 0; column < 4; column++)
        for (int row = 0; row < 4; row++)
            for (int k = 0; k < 4; k++)
                product.m[4 * column + row] += outer.m[4 * k + row] * inner.m[4 * column + k];
    return product;
}
