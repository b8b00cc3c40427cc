# `reprise-distributed`: the command's own objects, linked with MPI.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cluster\\.cpp$")
add_library(reprise_distributed_graph STATIC ${sources})
reprise_configure_library(reprise_distributed_graph)
target_include_directories(reprise_distributed_graph PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(reprise_distributed_graph PUBLIC reprise_collective reprise fmt::fmt)

add_executable(reprise_distributed cluster.cpp "$<FILTER:$<TARGET_OBJECTS:reprise_command>,EXCLUDE,cluster_handover>")
reprise_configure_target(reprise_distributed)
set_target_properties(reprise_distributed PROPERTIES OUTPUT_NAME reprise-distributed)
find_package(CLI11 2 REQUIRED)
get_target_property(command_libraries reprise_command LINK_LIBRARIES)
target_link_libraries(reprise_distributed PRIVATE reprise_distributed_graph ${command_libraries})
