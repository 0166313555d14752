// Fills and reads the ambient light. The sphere is unfolded as an octahedron, with up in the
// middle.
#pragma once

// The direction need not be a unit vector.
LM_WIDE MapPoint octahedral_point(v3 direction) {
    vf scale = vf_div(vf_splat(0.5f), v3_sum(v3_abs(direction))), half = vf_splat(0.5f);
    vf fold = vf_positive_part(vf_neg(direction.y));
    return (MapPoint){vf_fma(vf_add(direction.x, vf_copy_sign(fold, direction.x)), scale, half),
                      vf_fma(vf_add(direction.z, vf_copy_sign(fold, direction.z)), scale, half)};
}

LM_WIDE v3 octahedral_direction(MapPoint point) {
    vf x = vf_offset(vf_scale(point.u, 2), -1), z = vf_offset(vf_scale(point.v, 2), -1);
    vf y = vf_complement(vf_add(vf_abs(x), vf_abs(z))), fold = vf_positive_part(vf_neg(y));
    return v3_normalize(
        (v3){vf_sub(x, vf_copy_sign(fold, x)), y, vf_sub(z, vf_copy_sign(fold, z))});
}

// The GGX lobe that a surface facing the eye has, over every patch.
LM_WIDE v3 blur_patches(const ReflectionJob *job, v3 direction) {
    float roughness = (float)job->level / ROUGHNESS_STEPS, alpha = roughness * roughness;
    vf slope = vf_splat(alpha * alpha - 1), start = vf_splat(alpha * alpha + 1),
       total = vf_splat(0);
    v3 sum = v3_zero();
    for (const SkyPatch *patch = job->patches; patch < job->patches + job->patch_count; patch++) {
        vf cosine = vf_positive_part(v3_dot(direction, v3_splat(patch->direction)));
        vf weight = vf_div(cosine, vf_square(vf_fma(cosine, slope, start)));
        sum = v3_add_scaled(sum, v3_splat(patch->power), weight);
        total = vf_fma(weight, vf_splat(patch->solid_angle), total);
    }
    return v3_scale(sum, vf_inverse(total));
}

LM_WIDE v3 sharp_reflection(const ReflectionJob *job, v3 direction) {
    const Environment *sharp = &job->sharp;
    Basis axes = {v3_splat(sharp->right), v3_splat(sharp->up), v3_splat(sharp->front)};
    v3 radiance = environment_radiance(sharp, out_of_basis(&axes, direction));
    if (job->ceiling == 0) return radiance;
    vm is_near_key = vf_less(vf_splat(key_cone), v3_dot(direction, v3_splat(job->key_direction)));
    return v3_select(
        is_near_key,
        v3_scale(radiance, vf_min(vf_div(vf_splat(job->ceiling), v3_sum(radiance)), vf_splat(1))),
        radiance);
}

static void run_reflection_job(void *shared, size_t row, int worker) {
    (void)worker;
    const ReflectionJob *job = shared;
    for (int column = 0; column < radiance_columns(job->map, job->level); column += LANES) {
        v3 direction =
            octahedral_direction(radiance_texel_points(job->map, job->level, column, row));
        store_radiance(job->map, job->level, column, row,
                       job->patches ? blur_patches(job, direction)
                                    : sharp_reflection(job, direction));
    }
}

// The quadratic at a unit vector, with gains for its first and second degree.
LM_WIDE v3 ambient_quadratic(const Ambient *ambient, v3 n, vf first_gain, vf second_gain) {
    v3 linear = v3_scale(n, first_gain), gained = v3_scale(n, second_gain);
    v3 sum = v3_mix(v3_splat(ambient->mean), v3_splat(ambient->diffuse[0]), second_gain);
    vf terms[AMBIENT_TERMS] = {[1] = linear.x,
                               linear.y,
                               linear.z,
                               vf_mul(gained.x, n.x),
                               vf_mul(gained.y, n.y),
                               vf_mul(gained.x, n.y),
                               vf_mul(gained.x, n.z),
                               vf_mul(gained.y, n.z)};
    LM_UNROLL
    for (int i = 1; i < AMBIENT_TERMS; i++)
        sum = v3_add_scaled(sum, v3_splat(ambient->diffuse[i]), terms[i]);
    return (v3){vf_positive_part(sum.x), vf_positive_part(sum.y), vf_positive_part(sum.z)};
}

// The irradiance over pi, without the key light. `normal` is a unit vector in view space.
LM_WIDE v3 diffuse_ambient(const Lighting *lighting, v3 normal) {
    const Ambient *ambient = lighting->ambient;
    if (!ambient->reflections.texels) return v3_splat(ambient->mean);
    return ambient_quadratic(ambient, v3_times_matrix(&lighting->to_scene_axes, normal),
                             vf_splat(1), vf_splat(1));
}

// The second level lacks the long tail of its lobe, which a part of the third makes up for.
LM_WIDE vf reflection_level(vf roughness) {
    return vf_max(
        vf_min(vf_scale(vf_square(roughness), 80), vf_fma(roughness, vf_splat(6), vf_splat(0.5f))),
        vf_scale(vf_keep(vf_less(vf_splat(0.25f), roughness), roughness), ROUGHNESS_STEPS));
}

// A glossy lobe, as far as the environment cares.
typedef struct GlossyLobe {
    v3 middle; // in the scene's axes, and not a unit vector
    vf roughness;
} GlossyLobe;

// A rough lobe leans from the mirror direction towards the normal, by a fit to the path tracer.
LM_WIDE GlossyLobe glossy_lobe(const Lighting *lighting, v3 normal, v3 to_eye, vf roughness) {
    vf alpha = vf_square(roughness),
       lean = vf_mul(alpha, vf_fma(alpha, vf_splat(0.8f), vf_splat(0.2f)));
    return (GlossyLobe){v3_times_matrix(&lighting->to_scene_axes,
                                        v3_mix(reflect_about(to_eye, normal), normal, lean)),
                        roughness};
}

// The share of a lobe that the quadratic serves.
LM_WIDE vf wide_share(vf roughness) {
    return vf_saturate(
        vf_fma(roughness, vf_splat(ROUGHNESS_STEPS), vf_splat(1 - REFLECTION_LEVELS)));
}

// The mean radiance in each lobe of a batch.
static void glossy_ambient(const Ambient *ambient, const GlossyLobe *lobes, int count,
                           v3 *radiance) {
    // Fits, in 1 - roughness, of the lobe's first two moments over the cosine's.
    static const float first_gain[] = {1, 0.25f, 0.76f}, second_gain[] = {1, 1, 4.8f};
    const RadianceMap *map = &ambient->reflections;
    unsigned narrow = 0, wide = 0;
    for (int i = 0; i < count; i++) {
        vf share = wide_share(lobes[i].roughness);
        narrow |= (unsigned)(vm_bits(vf_less(share, vf_splat(1))) != 0) << i;
        wide |= (unsigned)(vm_bits(vf_is_positive(share)) != 0) << i;
        radiance[i] = v3_splat(ambient->mean);
    }
    if (!map->texels) return;
    RadiancePlan plans[SHADE_BATCH];
    LM_EACH_BIT(i, narrow)
    plan_radiance(map, octahedral_point(lobes[i].middle), reflection_level(lobes[i].roughness),
                  &plans[i]);
    LM_EACH_BIT(i, narrow) radiance[i] = fetch_radiance(map, &plans[i]);
    LM_EACH_BIT(i, wide) {
        vf smoothness = vf_complement(lobes[i].roughness),
           scale = vf_rsqrt_estimate(v3_dot(lobes[i].middle, lobes[i].middle));
        v3 blurred = ambient_quadratic(ambient, v3_scale(lobes[i].middle, scale),
                                       vf_polynomial(smoothness, first_gain, 3),
                                       vf_polynomial(smoothness, second_gain, 3));
        radiance[i] = v3_mix(radiance[i], blurred, wide_share(lobes[i].roughness));
    }
}

// How much of the key light's highlight glossy_ambient leaves out.
LM_WIDE vf key_highlight_share(const Ambient *ambient, vf roughness) {
    return vf_saturate(vf_offset(reflection_level(roughness), (float)(1 - ambient->keyless_level)));
}
