// Runs simd_checks.wide.h on each instruction set that this CPU has.
#include "simd_checks.h"

Words random_words(Random *random) {
    static const uint32_t special[] = {0,          1,          0xFFFF,    0x80000000,
                                       0x7FFFFFFF, 0xFFFFFFFF, 0x40008000};
    Words words;
    for (int i = 0; i < COUNT(words.words); i++)
        words.words[i] = random_below(random, 3) ? random_bits(random)
                                                 : special[random_below(random, COUNT(special))];
    return words;
}

Words random_floats(Random *random) {
    static const float special[] = {0, 0.5f, 0.49999997f, 1, 1.5f, 2.5f, 8388607.5f, 8388609, 1e9f};
    Words words;
    for (int i = 0; i < COUNT(words.floats); i++) {
        float size = random_below(random, 3) ? (float)exp2(random_between(random, -10, 26))
                                             : special[random_below(random, COUNT(special))];
        words.floats[i] = random_below(random, 2) ? size : -size;
    }
    return words;
}

#if defined(__x86_64__)
TEST(avx512) {
    if (!limn_simd_available(LIMN_SIMD_AVX512)) skip();
    check_avx512();
}

TEST(avx2) {
    if (!limn_simd_available(LIMN_SIMD_AVX2)) skip();
    check_avx2();
}
#elif defined(__aarch64__)
TEST(neon) { check_neon(); }
#endif

TEST(portable) { check_portable(); }
TEST(scalar) { check_scalar(); }

int main(void) {
    const struct CMUnitTest tests[] = {
#if defined(__x86_64__)
        cmocka_unit_test(avx512),
        cmocka_unit_test(avx2),
#elif defined(__aarch64__)
        cmocka_unit_test(neon),
#endif
        cmocka_unit_test(portable),
        cmocka_unit_test(scalar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
