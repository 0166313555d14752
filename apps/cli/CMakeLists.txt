find_package(PkgConfig REQUIRED)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)

add_executable(limn_cli
  agreement.c bench.c cameras.c info.c inputs.c interrupt.c main.c options.c outputs.c picture.c
  progress.c ray_bench.c render.c report.c restyle.c setup.c summary.c text.c timings.c values.c)
set_target_properties(limn_cli PROPERTIES
  OUTPUT_NAME limn RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(limn_cli PRIVATE _GNU_SOURCE)
target_link_libraries(limn_cli PRIVATE limn PkgConfig::jansson m)
