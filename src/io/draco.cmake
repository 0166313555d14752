# Draco has no C interface to load lazily. So draco.cpp, Draco and what they need of the C++ runtime
# become one object that shows only the lm_ functions. To a linker it is C: it loads no library at
# start-up, and clashes with no other copy of either.
option(LIMN_DRACO "Use Draco if it is found" ON)
find_program(LIMN_DRACO_COMPILER NAMES c++ g++ clang++)
find_library(LIMN_DRACO_FILE libdraco.a)
find_path(LIMN_DRACO_HEADERS draco/compression/decode.h)
if(NOT (LIMN_DRACO AND LIMN_DRACO_COMPILER AND LIMN_DRACO_FILE AND LIMN_DRACO_HEADERS))
  message(STATUS "Building without Draco")
  return()
endif()

set(draco_object ${CMAKE_CURRENT_BINARY_DIR}/draco.o)
add_custom_command(OUTPUT ${draco_object}
  COMMAND ${LIMN_DRACO_COMPILER} -O2 -fPIC -fvisibility=hidden -Wall -Wextra
    -idirafter ${LIMN_DRACO_HEADERS} ${CMAKE_CURRENT_LIST_DIR}/draco.cpp
    -r -nostdlib -Wl,--force-group-allocation ${LIMN_DRACO_FILE} -l:libstdc++.a -l:libgcc_eh.a
    -o ${draco_object}
  # The statics of templates are "unique" symbols, which can be made local only once they are weak.
  COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=_Z* ${draco_object}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=lm_* ${draco_object}
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/draco.cpp ${CMAKE_CURRENT_LIST_DIR}/draco.h ${LIMN_DRACO_FILE}
  VERBATIM)
target_sources(limn PRIVATE ${draco_object})
list(APPEND limn_io_definitions LM_DRACO)
