find_program(LIMN_XVFB Xvfb)
pkg_check_modules(xtest IMPORTED_TARGET x11 xtst)
if(NOT LIMN_XVFB OR NOT xtest_FOUND)
  message(WARNING "The viewer is not tested, since that needs Xvfb and libXtst")
  return()
endif()

limn_add_test(viewer desktop.c main.c playable.c viewer.c viewing.c)
target_link_libraries(test_viewer PRIVATE cli_harness PkgConfig::xtest)
target_compile_definitions(test_viewer PRIVATE XVFB="${LIMN_XVFB}"
  LIMN_PROGRAM="$<TARGET_FILE:limn_cli>" PLAYABLE="$<TARGET_FILE:playable>")
add_dependencies(test_viewer playable)
