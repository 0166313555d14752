pkg_check_modules(cli_tests REQUIRED IMPORTED_TARGET jansson spng)

add_library(cli_harness STATIC harness.c)
target_compile_definitions(cli_harness PUBLIC _GNU_SOURCE LIMN_PROGRAM="$<TARGET_FILE:limn_cli>")
target_link_libraries(cli_harness PUBLIC PkgConfig::cmocka PkgConfig::cli_tests)
add_dependencies(cli_harness limn_cli)

foreach(module options render paths outputs info bench animation place shadows examples)
  limn_add_test(cli_${module} test_${module}.c)
  target_link_libraries(test_cli_${module} PRIVATE cli_harness)
endforeach()

target_compile_definitions(test_cli_examples PRIVATE
  FIRST_PICTURE="$<TARGET_FILE:first_picture>" MOVING_MESH="$<TARGET_FILE:moving_mesh>"
  RAY_QUERY="$<TARGET_FILE:ray_query>")
add_dependencies(test_cli_examples first_picture moving_mesh ray_query)
