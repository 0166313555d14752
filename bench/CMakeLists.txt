if(NOT TARGET limn_cli)
  message(FATAL_ERROR "LIMN_BENCHMARKS needs LIMN_APPS and LIMN_IO")
endif()

# The system's Python first: it is the one that has the packaged NumPy and Pillow.
find_program(LIMN_PYTHON python3 HINTS /usr/bin REQUIRED)
set(compare ${LIMN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/compare.py)

add_executable(bench_living living.c)
target_compile_definitions(bench_living PRIVATE _GNU_SOURCE)
target_link_libraries(bench_living PRIVATE limn m)
set(data $ENV{LIMN_DATA})
if(NOT data)
  set(data ${PROJECT_SOURCE_DIR}/../shared/data)
endif()

add_custom_target(bench
  COMMAND ${compare} pictures --limn $<TARGET_FILE:limn_cli>
  COMMAND ${compare} speed --limn $<TARGET_FILE:limn_cli>
  COMMAND ${compare} files --limn $<TARGET_FILE:limn_cli>
  COMMAND ${compare} rays --limn $<TARGET_FILE:limn_cli>
  COMMAND ${compare} paths --limn $<TARGET_FILE:limn_cli>
  COMMAND bench_living ${data} ${CMAKE_CURRENT_SOURCE_DIR}/cameras/sponza.txt
  USES_TERMINAL VERBATIM)
add_dependencies(bench limn_cli)
