# The Python package. It is laid out in the build folder, where `PYTHONPATH=build/python` imports it.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/reprise)

nanobind_add_module(reprise_module STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS)
reprise_configure_target(reprise_module)
reprise_precompile_headers(reprise_module filesystem nanobind/nanobind.h nanobind/ndarray.h)
reprise_add_sources(reprise_module binding)
set_target_properties(reprise_module PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(reprise_module PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(reprise_module PRIVATE reprise fmt::fmt)
# Another module in the process may hold another release of the library.
target_link_options(reprise_module PRIVATE LINKER:--exclude-libs,ALL)
set_property(SOURCE binding/module.cpp PROPERTY COMPILE_DEFINITIONS REPRISE_VERSION="${PROJECT_VERSION}")
# The time goes in the library, and optimising further would double the time that these take to build.
get_directory_property(targets BUILDSYSTEM_TARGETS)
foreach(target ${targets})
  target_compile_options(${target} PRIVATE -O1)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} reprise/*.py reprise/py.typed)
foreach(source ${sources})
  add_custom_command(OUTPUT ${source} DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${source}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source})
  list(APPEND copies ${CMAKE_CURRENT_BINARY_DIR}/${source})
endforeach()

set(stubs ${package}/_core/__init__.pyi ${package}/_core/_graph.pyi)
set(write_stub ${Python_EXECUTABLE} -B -m nanobind.stubgen --quiet --import ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT ${stubs} DEPENDS reprise_module ${copies} COMMENT "Writing the type stubs"
  COMMAND ${write_stub} --module reprise._core --output-file ${package}/_core/__init__.pyi
  COMMAND ${write_stub} --include-private --module reprise._core._graph --output-file ${package}/_core/_graph.pyi)
add_custom_target(reprise_python ALL DEPENDS ${stubs})

if(SKBUILD)
  install(TARGETS reprise_module DESTINATION reprise)
  install(FILES ${stubs} DESTINATION reprise/_core)
  install(TARGETS reprise_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
