file(GLOB io_test_sources CONFIGURE_DEPENDS *.c)
limn_add_test(io ${io_test_sources})
# The tests make and check their images with the codecs themselves.
pkg_check_modules(webpdemux REQUIRED IMPORTED_TARGET libwebpdemux)
target_link_libraries(test_io PRIVATE PkgConfig::limn_io PkgConfig::webpdemux)
