#include "fixture.h"

// An argument runs only the tests whose names match it, such as "*polygon*".
int main(int argc, char **argv) {
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    int (*const groups[])(void) = {
        run_denoise_tests, // before EXR brings in the system's C++ runtime
        run_text_tests,
        run_obj_tests,
        run_mtl_tests,
        run_polygon_tests,
        run_gltf_tests,
        run_asset_tests,
        run_image_tests,
        run_output_tests,
        run_damage_tests,
        run_real_file_tests,
        run_environment_tests,
        run_stl_tests,
        run_ply_tests,
        run_compression_tests,
        run_memory_tests,
        run_assimp_tests,
        run_gltf_animation_tests,
        run_gltf_pose_tests,
        run_assimp_animation_tests,
        run_sequence_tests,
    };
    int failures = 0;
    for (size_t i = 0; i < LM_COUNT(groups); i++) failures += groups[i]();
    return failures != 0;
}
