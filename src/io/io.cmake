# The readers and writers, and the libraries that only they need.
find_package(PkgConfig REQUIRED)
pkg_check_modules(limn_io REQUIRED IMPORTED_TARGET
  jansson spng libdeflate libjpeg libwebp libwebpmux stb)
find_package(tinyexr REQUIRED)

file(GLOB io_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_link_libraries(limn PRIVATE PkgConfig::limn_io ${CMAKE_DL_LIBS})

# tinyexr is loaded on first use, by the name that the linker would have recorded.
target_include_directories(limn SYSTEM PRIVATE
  $<TARGET_PROPERTY:tinyexr::tinyexr,INTERFACE_INCLUDE_DIRECTORIES>)
set(limn_io_definitions LM_TINYEXR_LIBRARY="$<TARGET_SONAME_FILE_NAME:tinyexr::tinyexr>")

# So is each optional library. If it is found, LM_<NAME>_LIBRARY is defined as that name.
function(limn_find_optional name library header)
  option(LIMN_${name} "Use lib${library} if it is found" ON)
  find_library(LIMN_${name}_FILE ${library})
  find_path(LIMN_${name}_HEADERS ${header})
  if(LIMN_${name} AND LIMN_${name}_FILE AND LIMN_${name}_HEADERS)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${LIMN_${name}_FILE} OUTPUT_VARIABLE facts)
  endif()
  if(NOT facts MATCHES "SONAME +([^\n]+)")
    message(STATUS "Building without lib${library}")
    return()
  endif()
  set(limn_has_${library} ON PARENT_SCOPE)
  set(limn_io_definitions ${limn_io_definitions} LM_${name}_LIBRARY="${CMAKE_MATCH_1}" PARENT_SCOPE)
  target_include_directories(limn SYSTEM PRIVATE ${LIMN_${name}_HEADERS})
endfunction()

limn_find_optional(ASSIMP assimp assimp/cimport.h)
limn_find_optional(MESHOPT meshoptimizer meshoptimizer.h)
limn_find_optional(TIFF tiff tiffio.h)
if(NOT limn_has_assimp)
  list(FILTER io_sources EXCLUDE REGEX "/assimp_[a-z]+\\.c$")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/draco.cmake)

target_sources(limn PRIVATE ${io_sources})
set_source_files_properties(${io_sources} PROPERTIES COMPILE_DEFINITIONS "${limn_io_definitions}")
