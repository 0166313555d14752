foreach(example first_picture moving_mesh ray_query)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE limn)
endforeach()
