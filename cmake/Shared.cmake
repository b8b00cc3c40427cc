# libreprise.so, linked from the objects of libreprise.a. The command and the tests use private symbols, so they keep the
# static library, and nothing is compiled twice.

set(export_list ${CMAKE_CURRENT_LIST_DIR}/exports.map)
add_library(reprise_shared SHARED ${export_list})
set_target_properties(reprise_shared PROPERTIES
  OUTPUT_NAME reprise
  EXPORT_NAME reprise
  LINKER_LANGUAGE CXX
  LINK_DEPENDS ${export_list}
  VERSION ${PROJECT_VERSION}
  # Names stay from one minor version to the next, but the layout of a struct of options may not.
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(reprise_shared PUBLIC cxx_std_20)
target_include_directories(reprise_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(reprise_shared PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,reprise>)
target_link_options(reprise_shared PRIVATE LINKER:--version-script=${export_list} LINKER:--no-undefined)
