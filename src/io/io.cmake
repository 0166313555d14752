# The readers and writers, and the libraries that only they need.
find_package(PkgConfig REQUIRED)
pkg_check_modules(limn_io REQUIRED IMPORTED_TARGET jansson spng libdeflate libjpeg stb)
find_package(tinyexr REQUIRED)

file(GLOB io_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(limn PRIVATE ${io_sources})
target_link_libraries(limn PRIVATE PkgConfig::limn_io ${CMAKE_DL_LIBS})

# tinyexr is loaded on first use, by the name that the linker would have recorded.
target_include_directories(limn SYSTEM PRIVATE
  $<TARGET_PROPERTY:tinyexr::tinyexr,INTERFACE_INCLUDE_DIRECTORIES>)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/exr.c PROPERTIES
  COMPILE_DEFINITIONS LM_TINYEXR_LIBRARY="$<TARGET_SONAME_FILE_NAME:tinyexr::tinyexr>")
