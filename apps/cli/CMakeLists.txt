find_package(PkgConfig REQUIRED)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET GLOBAL jansson)

# What the command line and the viewer share. command.h shows how it fits together.
add_library(limn_cli_common STATIC
  animation.c cameras.c command.c frames.c inputs.c interrupt.c lights.c models.c options.c
  outputs.c picture.c report.c restyle.c setup.c text.c values.c)
target_include_directories(limn_cli_common PUBLIC .)
target_compile_definitions(limn_cli_common PUBLIC _GNU_SOURCE)
target_link_libraries(limn_cli_common PUBLIC limn PkgConfig::jansson m)

add_executable(limn_cli
  agreement.c bench.c info.c main.c progress.c ray_bench.c render.c summary.c timings.c view.c)
set_target_properties(limn_cli PROPERTIES
  OUTPUT_NAME limn RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(limn_cli PRIVATE limn_cli_common)
