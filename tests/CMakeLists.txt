find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# One test program for each module: limn_add_test(NAME SOURCE...).
function(limn_add_test name)
  add_executable(test_${name} ${ARGN})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(test_${name} PRIVATE _GNU_SOURCE
    LIMN_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
  target_link_libraries(test_${name} PRIVATE limn PkgConfig::cmocka Threads::Threads m)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

add_subdirectory(core)
add_subdirectory(tracing)
add_subdirectory(look)
add_subdirectory(motion)
if(LIMN_IO)
  add_subdirectory(io)
  add_subdirectory(samples)
  if(LIMN_APPS)
    add_subdirectory(cli)
  endif()
endif()
