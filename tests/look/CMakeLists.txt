add_library(look_test_support STATIC look.c)
target_include_directories(look_test_support PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(look_test_support
  PUBLIC tracing_test_support core_test_support
  PRIVATE limn PkgConfig::cmocka m)

limn_add_test(look main.c antialiasing.c blending.c debug.c layers.c lights.c marks.c sameness.c shadows.c
  tonemap.c)
limn_add_test(look_traced main_traced.c environment.c ground.c materials.c)
target_link_libraries(test_look PRIVATE look_test_support)
target_link_libraries(test_look_traced PRIVATE look_test_support)
