add_library(tracing_test_support STATIC tracing.c)
target_include_directories(tracing_test_support PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(tracing_test_support PRIVATE core_test_support limn PkgConfig::cmocka m)

function(limn_add_tracing_test name)
  limn_add_test(${name} test_${name}.c ${ARGN})
  target_link_libraries(test_${name} PRIVATE tracing_test_support core_test_support)
endfunction()

limn_add_tracing_test(ray ray_reference.c ray_precision.c)
limn_add_tracing_test(path path_picture.c path_ground.c)
limn_add_tracing_test(transport path_materials.c path_lights.c)
limn_add_tracing_test(bsdf samplers.c)
