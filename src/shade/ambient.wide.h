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

static void run_reflection_job(void *shared, size_t index, int worker) {
    (void)worker;
    const ReflectionJob *job = shared;
    const Environment *sharp = &job->sharp;
    Basis axes = {v3_splat(sharp->right), v3_splat(sharp->up), v3_splat(sharp->front)};
    for (size_t first = index * RADIANCE_JOB_TEXELS, end = first + RADIANCE_JOB_TEXELS; first < end;
         first += LANES) {
        v3 direction = octahedral_direction(radiance_texel_points(job->map, job->level, first));
        store_radiance(job->map, job->level, first,
                       job->patches ? blur_patches(job, direction)
                                    : environment_radiance(sharp, out_of_basis(&axes, direction)));
    }
}

LM_WIDE v3 into_scene_axes(const Lighting *lighting, v3 direction) {
    const float(*rows)[4] = lighting->to_scene_axes.rows;
    return (v3){v3_dot(v3_splat(rows[0]), direction), v3_dot(v3_splat(rows[1]), direction),
                v3_dot(v3_splat(rows[2]), direction)};
}

// The irradiance over pi, without the key light. `normal` is a unit vector in view space.
LM_WIDE v3 diffuse_ambient(const Lighting *lighting, v3 normal) {
    const Ambient *ambient = lighting->ambient;
    v3 sum = v3_splat(ambient->diffuse[0]);
    if (!ambient->reflections.texels) return sum;
    v3 n = into_scene_axes(lighting, normal);
    vf terms[AMBIENT_TERMS] = {[1] = n.x,
                               n.y,
                               n.z,
                               vf_square(n.x),
                               vf_square(n.y),
                               vf_mul(n.x, n.y),
                               vf_mul(n.x, n.z),
                               vf_mul(n.y, n.z)};
    LM_UNROLL
    for (int i = 1; i < AMBIENT_TERMS; i++)
        sum = v3_add_scaled(sum, v3_splat(ambient->diffuse[i]), terms[i]);
    return (v3){vf_positive_part(sum.x), vf_positive_part(sum.y), vf_positive_part(sum.z)};
}

// The mean radiance in a glossy lobe. A rough one leans towards the normal: Lagarde and de
// Rousiers, "Moving Frostbite to physically based rendering", 2014.
LM_WIDE v3 glossy_ambient(const Lighting *lighting, v3 normal, v3 to_eye, vf roughness) {
    const Ambient *ambient = lighting->ambient;
    if (!ambient->reflections.texels) return v3_splat(ambient->diffuse[0]);
    vf alpha = vf_square(roughness), smoothness = vf_complement(alpha);
    v3 middle = v3_mix(normal, reflect_about(to_eye, normal),
                       vf_mul(smoothness, vf_add(vf_safe_sqrt(smoothness), alpha)));
    MapPoint point = octahedral_point(into_scene_axes(lighting, middle));
    v3 radiance;
    read_radiance(&ambient->reflections, &point, (vf[]){vf_scale(roughness, ROUGHNESS_STEPS)},
                  &radiance);
    return radiance;
}

// How much of the key light's highlight glossy_ambient leaves out.
LM_WIDE vf key_highlight_share(const Ambient *ambient, vf roughness) {
    return vf_saturate(vf_fma(roughness, vf_splat(ROUGHNESS_STEPS),
                              vf_splat((float)(1 - ambient->keyless_level))));
}
