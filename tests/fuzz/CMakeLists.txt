# The fuzzers' targets, under libFuzzer with REPRISE_FUZZ, and otherwise under a short test of mutations.

if(REPRISE_FUZZ)
  set(program reprise_fuzz)
  add_executable(${program} libfuzzer_entry.cpp)
  reprise_configure_target(${program})
  # Instrumented code is slow to compile, so the library is cut down to what the targets reach.
  foreach(target reprise reprise_remote)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources EXCLUDE REGEX "/src/(primitives|tensor|collective|remote/server|backends/cpu/jit)/")
    list(FILTER sources EXCLUDE REGEX "/src/backends/cpu/[^/]*$")
    set(readers ${sources})
    list(FILTER readers INCLUDE REGEX "/src/graph/((io|snapshot|residency)/|(parallel|large_array).cpp)")
    list(FILTER sources EXCLUDE REGEX "/src/graph/")
    list(APPEND sources ${readers})
    set_target_properties(${target} PROPERTIES SOURCES "${sources}")
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <atomic> <chrono> <condition_variable> <deque>
      <fmt/format.h> <functional> <map> <memory> <mutex> <optional> <set> <span> <string> <thread> <unordered_map>
      <variant> <vector>)
  endforeach()
  target_link_options(${program} PRIVATE -fsanitize=fuzzer)
else()
  set(program test_mutations)
  add_executable(${program} mutation_test.cpp)
  reprise_configure_test(${program})
  target_link_libraries(${program} PRIVATE GTest::gtest_main)
  add_test(NAME mutations COMMAND ${program} --gtest_brief=1)
endif()
target_sources(${program} PRIVATE
  file_target.cpp fuelled_backend.cpp graph_targets.cpp kernel_target.cpp message_target.cpp proof_target.cpp
  random_indexing.cpp samples.cpp ../support/scratch_folder.cpp)
target_include_directories(${program} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(${program} PRIVATE reprise::reprise reprise_schema fmt::fmt)
