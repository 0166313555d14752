// What point and spot lights give to a point.
#pragma once

// A ShadeLight in each lane.
typedef struct LocalLights {
    v3 position, axis;
    vf range, cone_scale, cone_offset;
} LocalLights;

typedef struct Incidence {
    v3 direction; // unit, towards the light
    vf strength;  // the share of its intensity that arrives
    vf distance;
} Incidence;

LM_WIDE LocalLights splat_light(const ShadeLight *light) {
    return (LocalLights){v3_splat(light->vector), v3_splat(light->axis), vf_splat(light->range),
                         vf_splat(light->cone_scale), vf_splat(light->cone_offset)};
}

LM_WIDE Incidence local_light_incidence(const LocalLights *light, v3 position) {
    v3 offset = v3_sub(light->position, position);
    vf squared = vf_max(v3_dot(offset, offset), vf_splat(1e-30f)), inverse = vf_rsqrt(squared);
    v3 direction = v3_scale(offset, inverse);
    vf reach = vf_mul(squared, vf_inverse(vf_square(light->range)));
    vf window = vf_positive_part(vf_fma(vf_neg(reach), reach, vf_splat(1)));
    vf cone = vf_saturate(
        vf_fma(v3_dot(direction, light->axis), vf_neg(light->cone_scale), light->cone_offset));
    return (Incidence){direction, vf_mul(vf_square(vf_mul(inverse, cone)), window),
                       vf_mul(squared, inverse)};
}
