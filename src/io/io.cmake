# The readers and writers, and the libraries that only they need.
find_package(PkgConfig REQUIRED)
pkg_check_modules(limn_io REQUIRED IMPORTED_TARGET jansson spng libdeflate libjpeg stb)

file(GLOB io_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(limn PRIVATE ${io_sources})
target_link_libraries(limn PRIVATE PkgConfig::limn_io)
