// The sRGB transfer function, in both directions.
#pragma once

// The nearest 8-bit code, or the other one when the exact value is within 0.17 of halfway.
LM_WIDE vi encode_srgb8(vf linear) {
    // A minimax fit of the curved part, in the square root of its argument.
    static const float curve[] = {-10.2282376f, 387.08174f,   -357.717995f,
                                  518.091734f,  -414.067949f, 131.923183f};
    vf past_toe = vf_clamp(linear, vf_splat(0.0031308f), vf_splat(1));
    vf curved =
        vf_polynomial(vf_mul(past_toe, vf_rsqrt_estimate(past_toe)), curve, LM_COUNT(curve));
    // The straight toe is a tangent, so it lies above the curve everywhere else.
    return vf_round(vf_min(vf_scale(vf_max(linear, vf_splat(0)), 12.92f * 255), curved));
}

LM_WIDE vf decode_srgb(vf encoded) {
    vf curved =
        vf_pow(vf_saturate(vf_fma(encoded, vf_splat(1 / 1.055f), vf_splat(0.055f / 1.055f))),
               vf_splat(2.4f));
    return vf_select(vf_less(encoded, vf_splat(0.04045f)), vf_scale(encoded, 1 / 12.92f), curved);
}

// For one of the two 8-bit formats.
LM_WIDE vi encode_pixels8(limn_format format, v3 color, vi alpha) {
    if (format == LIMN_FORMAT_BGRA8) color = (v3){color.z, color.y, color.x};
    return vi_or(vi_or(encode_srgb8(color.x), vi_shl(encode_srgb8(color.y), 8)),
                 vi_or(vi_shl(encode_srgb8(color.z), 16), vi_shl(alpha, 24)));
}

// The linear colour that is stored as (normal + 1) / 2.
LM_WIDE v3 normal_as_color(v3 normal) {
    vf half = vf_splat(0.5f);
    v3 encoded = v3_add_scaled((v3){half, half, half}, v3_normalize(normal), half);
    return (v3){decode_srgb(encoded.x), decode_srgb(encoded.y), decode_srgb(encoded.z)};
}
