pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

add_executable(limn_view
  controls.c display.c keys.c main.c navigation.c opening.c panels.c playback.c screenshot.c
  status.c tracing.c window.c)
set_target_properties(limn_view PROPERTIES
  OUTPUT_NAME limn-view RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(limn_view PRIVATE limn_cli_common PkgConfig::sdl2 PkgConfig::stb)
# Whoever builds `limn` expects `limn view` to work.
add_dependencies(limn_cli limn_view)
