// Open Image Denoise, where LIMN_OIDN or the system's search finds it.
#include "fixture.h"

enum { SIDE = 64, VALUES = 3 * SIDE * SIDE };

TEST(the_denoiser_removes_noise_and_keeps_what_its_guides_show) {
    limn_result found = limn_check_denoiser(context);
    if (found != LIMN_OK && !getenv("LIMN_OIDN")) skip();
    if (found != LIMN_OK) fail_msg("%s", limn_error_message(context));

    // Stripes under an even light of 4, with noise of 29%.
    static float color[VALUES], albedo[VALUES], normals[VALUES];
    uint32_t random = 1;
    for (size_t i = 0; i < VALUES; i++) {
        if (i % 3 == 0) random = random * 1664525 + 1013904223;
        albedo[i] = i / 3 / 4 % 2 ? 0.8f : 0.3f;
        normals[i] = i % 3 == 2;
        color[i] = 4 * albedo[i] * (0.5f + (float)random * 0x1p-32f);
    }
    assert_null(limn_denoise(NULL, SIDE, SIDE, color, albedo, normals));
    double error = 0;
    for (size_t i = 0; i < VALUES; i++) error += pow(color[i] / (4 * albedo[i]) - 1, 2);
    assert_true(sqrt(error / VALUES) < 0.06);
}

int run_denoise_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_denoiser_removes_noise_and_keeps_what_its_guides_show),
    };
    return cmocka_run_group_tests_name("denoise", tests, NULL, NULL);
}
