foreach(example first_picture moving_mesh ray_query)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE limn)
endforeach()

if(TARGET PkgConfig::sdl2)
  add_executable(playable
    playable/character.c playable/level.c playable/main.c playable/player.c playable/props.c)
  target_link_libraries(playable PRIVATE limn PkgConfig::sdl2 m)
endif()
