// Which back ends this CPU runs, and which one a context uses.
#include "base/context.h"

bool limn_simd_available(limn_simd simd) {
    switch (simd) {
#if defined(__x86_64__)
    case LIMN_SIMD_AVX512:
        return limn_simd_available(LIMN_SIMD_AVX2) && __builtin_cpu_supports("avx512f") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
    case LIMN_SIMD_AVX2:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
#elif defined(__aarch64__)
    case LIMN_SIMD_NEON:
#endif
    case LIMN_SIMD_AUTO:
    case LIMN_SIMD_PORTABLE:
    case LIMN_SIMD_SCALAR: return true;
    default: return false;
    }
}

const char *limn_simd_name(limn_simd simd) {
    static const char *const names[LIMN_SIMD_COUNT] = {"auto", "avx512",   "avx2",
                                                       "neon", "portable", "scalar"};
    return (unsigned)simd < LIMN_SIMD_COUNT ? names[simd] : "unknown";
}

limn_result limn_set_simd(limn_context *context, limn_simd simd) {
    if (!context) return LIMN_ERROR_ARGUMENT;
    if (!limn_simd_available(simd))
        return lm_fail(context, LIMN_ERROR_UNSUPPORTED, "this CPU cannot run the %s back end",
                       limn_simd_name(simd));
    while (simd == LIMN_SIMD_AUTO || !limn_simd_available(simd))
        simd++; // they are listed fastest first
    context->simd = simd;
    return LIMN_OK;
}

limn_simd limn_get_simd(const limn_context *context) {
    return context ? context->simd : LIMN_SIMD_SCALAR;
}
