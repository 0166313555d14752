limn_add_test(samples main.c samples.c conformance.c poses.c self_checking.c whole_set.c)
target_link_libraries(test_samples PRIVATE look_test_support)
set_tests_properties(samples PROPERTIES SKIP_RETURN_CODE 77)
