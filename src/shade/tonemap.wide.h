// Khronos PBR Neutral tone mapping. It takes away the grey that a dielectric reflects, so that base
// colours show as they are, and eases highlights towards white.
#pragma once

// `opacity` is 1 but for glass, which shows surfaces that have lost their grey already.
LM_WIDE v3 tonemap_neutral(v3 color, vf opacity) {
    const float reflectance = 0.04f, knee = 0.8f - reflectance, desaturation = 0.15f;
    vf toe = vf_min(v3_least(color), vf_splat(2 * reflectance));
    vf grey =
        vf_mul(vf_mul(toe, opacity), vf_fma(toe, vf_splat(-0.25f / reflectance), vf_splat(1)));
    color = v3_sub(color, v3_all(grey));
    vf peak = v3_greatest(color);
    vm is_bright = vf_less(vf_splat(knee), peak);
    if (!vm_bits(is_bright)) return color;

    vf eased =
        vf_complement(vf_div(vf_splat((1 - knee) * (1 - knee)), vf_offset(peak, 1 - 2 * knee)));
    vf kept = vf_inverse(vf_fma(vf_sub(peak, eased), vf_splat(desaturation), vf_splat(1)));
    v3 compressed = v3_mix(v3_all(eased), v3_scale(color, vf_div(eased, peak)), kept);
    return v3_select(is_bright, compressed, color);
}
