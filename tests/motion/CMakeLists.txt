limn_add_test(motion main.c puppet.c clips.c poses.c deformation.c capsules.c fits.c shapes.c)
target_link_libraries(test_motion PRIVATE look_test_support)
