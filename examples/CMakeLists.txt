foreach(example first_picture moving_mesh)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE limn)
endforeach()
