find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

add_executable(reprise_command)
reprise_configure_target(reprise_command)
reprise_precompile_headers(reprise_command)
reprise_add_sources(reprise_command .)
set_target_properties(reprise_command PROPERTIES OUTPUT_NAME reprise)
target_include_directories(reprise_command PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(reprise_command PRIVATE
  reprise fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
set_property(SOURCE bench/decode.cpp PROPERTY INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/examples)
set_property(SOURCE main.cpp PROPERTY COMPILE_DEFINITIONS REPRISE_VERSION="${PROJECT_VERSION}")
# These two do little, and optimising the templates that they include would triple their build time.
set_source_files_properties(main.cpp json.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

if(REPRISE_BENCHMARKS)
  target_link_libraries(reprise_command PRIVATE llama_model)
else()
  get_target_property(sources reprise_command SOURCES)
  list(FILTER sources EXCLUDE REGEX "/(bench/[^/]*|bench_command\\.cpp)$")
  set_property(TARGET reprise_command PROPERTY SOURCES ${sources})
  set_property(SOURCE main.cpp APPEND PROPERTY COMPILE_DEFINITIONS REPRISE_WITHOUT_BENCHMARKS)
endif()
