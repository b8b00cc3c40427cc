# It calls only the public API, so that it links with the static library and the shared one alike.
add_library(reprise_collective STATIC)
add_library(reprise::collective ALIAS reprise_collective)
reprise_configure_library(reprise_collective)
reprise_add_sources(reprise_collective .)
target_include_directories(reprise_collective PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(reprise_collective PUBLIC reprise::reprise MPI::MPI_CXX PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
