find_package(GTest REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(SPIRV-Tools REQUIRED)

# Tests spend their time in the library, so optimising them would only slow the build.
function(reprise_configure_test target)
  reprise_configure_target(${target})
  target_compile_options(${target} PRIVATE -O0)
endfunction()

add_library(test_support OBJECT)
reprise_configure_test(test_support)
reprise_precompile_headers(test_support random gmock/gmock.h)
reprise_add_sources(test_support support)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC reprise::reprise GTest::gmock fmt::fmt SPIRV-Tools-static)

# A suite's conformance tests again, with `backend` behind a server on loopback.
function(reprise_add_remote_run name backend)
  add_test(NAME remote_${name}_${backend} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/through_server.sh
    $<TARGET_FILE:reprise_command> ${backend} $<TARGET_FILE:test_${name}> --gtest_brief=1 --gtest_filter=*/tcp_*)
  set_tests_properties(remote_${name}_${backend} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT REPRISE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache)
endfunction()

# One executable, test_<name>, from every source file under the folders given.
function(reprise_add_suite name)
  add_executable(test_${name})
  reprise_configure_test(test_${name})
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_precompile_headers(test_${name} REUSE_FROM test_support)
  endif()
  foreach(folder ${ARGN})
    reprise_add_sources(test_${name} ${folder})
  endforeach()
  target_link_libraries(test_${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT REPRISE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache)
  if(REPRISE_REMOTE AND REPRISE_BUILD_COMMAND AND ARGN MATCHES "conformance/")
    reprise_add_remote_run(${name} cpu)
    reprise_add_remote_run(${name} cuda)
  endif()
endfunction()

# Each of these runs on every back end that is present, and through a server.
reprise_add_suite(kernels conformance/kernels)
reprise_add_suite(runtime conformance/runtime conformance/interop)
reprise_add_suite(optimiser conformance/optimiser)
target_sources(test_optimiser PRIVATE conformance/runtime/sample_kernels.cpp)
if(TEST remote_optimiser_cpu)
  set_property(TEST remote_optimiser_cpu remote_optimiser_cuda APPEND PROPERTY ENVIRONMENT REPRISE_OPTIMIZE=now)
endif()
reprise_add_suite(arithmetic conformance/arithmetic)
reprise_add_suite(profiling conformance/profiling)
target_link_libraries(test_profiling PRIVATE nlohmann_json::nlohmann_json)
reprise_add_suite(library conformance/primitives)
reprise_add_suite(graph conformance/graph)
target_link_libraries(test_graph PRIVATE nlohmann_json::nlohmann_json)
reprise_add_suite(graph_host graph)
target_sources(test_graph_host PRIVATE conformance/graph/sample_graphs.cpp)
target_link_libraries(test_graph_host PRIVATE ZLIB::ZLIB ${ZSTD_LIBRARY})
reprise_add_suite(products conformance/products)
reprise_add_suite(debugging conformance/debugging)
target_sources(test_debugging PRIVATE conformance/runtime/watched_device.cpp)
reprise_add_suite(tensor conformance/tensor)
target_sources(test_tensor PRIVATE conformance/runtime/watched_device.cpp)

# These look inside one part.
reprise_add_suite(ir base ir lang)
reprise_add_suite(reference backends/reference)
reprise_add_suite(runtime_parts runtime backends/host backends/cpu/threads)
reprise_add_suite(cpu backends/cpu/codegen backends/cpu/device backends/cpu/jit)
reprise_add_suite(cuda backends/cuda)
target_sources(test_cuda PRIVATE conformance/products/numbers.cpp conformance/products/tile_products.cpp)
reprise_add_suite(vulkan backends/vulkan)
target_sources(test_vulkan PRIVATE conformance/products/numbers.cpp conformance/products/tile_products.cpp)
target_include_directories(test_vulkan SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})

# The kernel suite again, on a Vulkan device stripped of all that has an emulation.
add_test(NAME vulkan_emulation COMMAND test_kernels --gtest_brief=1 --gtest_filter=*/vulkan)
set_tests_properties(vulkan_emulation PROPERTIES ENVIRONMENT "REPRISE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache;\
REPRISE_VULKAN_WITHOUT=f16,fma,narrow_storage,narrow_integers,float_atomics,subgroup_arithmetic,large_push_constants")
add_test(NAME vulkan_copied_tables COMMAND test_runtime --gtest_brief=1 --gtest_filter=Recordings*/vulkan:Loops*/vulkan)
set_tests_properties(vulkan_copied_tables PROPERTIES ENVIRONMENT
  "REPRISE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache;REPRISE_VULKAN_WITHOUT=mapped_tables")

# The CPU again: on the oldest LLVM, which lavapipe may be using in the same process, and with narrower vectors.
function(reprise_add_cpu_variant name suite filter setting)
  add_test(NAME cpu_${name} COMMAND test_${suite} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(cpu_${name} PROPERTIES ENVIRONMENT "REPRISE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache;${setting}")
endfunction()
reprise_add_cpu_variant(llvm_15_jit cpu * REPRISE_LLVM=libLLVM-15.so.1)
reprise_add_cpu_variant(llvm_15_kernels kernels */cpu:ControlFlow.*/vulkan REPRISE_LLVM=libLLVM-15.so.1)
reprise_add_cpu_variant(avx2_kernels kernels */cpu REPRISE_CPU_WITHOUT=avx512)
reprise_add_cpu_variant(avx2_arithmetic arithmetic */cpu "REPRISE_CPU_WITHOUT=avx512;REPRISE_RANDOM_KERNELS=50")

# The library's own kernels have nothing for checked mode to find.
add_test(NAME library_checked COMMAND test_library --gtest_brief=1 --gtest_filter=*/reference)
add_test(NAME graph_checked COMMAND test_graph --gtest_brief=1 --gtest_filter=*/reference)
add_test(NAME products_checked COMMAND test_products --gtest_brief=1 --gtest_filter=*/reference)
set_tests_properties(library_checked graph_checked products_checked PROPERTIES ENVIRONMENT REPRISE_CHECKED=1)

if(REPRISE_BUILD_COMMAND)
  reprise_add_suite(cli cli)
  target_sources(test_cli PRIVATE ../src/cli/graph/report.cpp ../src/cli/output.cpp ../src/cli/text.cpp)
  target_link_libraries(test_cli PRIVATE EXPAT::EXPAT)
  add_dependencies(test_cli reprise_command)
  add_subdirectory(package)
  add_subdirectory(first_message)
  add_subdirectory(networkx)
  add_subdirectory(docs)
  reprise_add_suite(models conformance/tensor_io conformance/onnx conformance/llama)
  target_link_libraries(test_models PRIVATE llama_folder)
  add_dependencies(test_models llama_decode)
endif()

if(REPRISE_REMOTE AND REPRISE_BUILD_COMMAND)
  reprise_add_suite(remote remote)
  target_sources(test_remote PRIVATE conformance/runtime/sample_kernels.cpp conformance/runtime/watched_device.cpp)
  target_link_libraries(test_remote PRIVATE reprise_schema)
  add_executable(crowd_client crowd/client.cpp)
  reprise_configure_test(crowd_client)
  target_link_libraries(crowd_client PRIVATE reprise::reprise)
  add_dependencies(test_remote reprise_command crowd_client)

  # A client and its worker spin before they sleep only where they have many cores.
  add_library(many_cores MODULE many_cores/many_cores.cpp)
  reprise_configure_test(many_cores)
  reprise_add_remote_run(runtime reference)
  set_property(TEST remote_runtime_reference APPEND PROPERTY ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:many_cores>)
endif()

if(REPRISE_REMOTE)
  reprise_add_suite(saving conformance/saving)
  target_sources(test_saving PRIVATE conformance/runtime/sample_kernels.cpp)
  # Compiled in, so that the test runs from any folder.
  file(READ conformance/saving/version1.recording fixture HEX)
  set_property(SOURCE conformance/saving/save_test.cpp PROPERTY COMPILE_DEFINITIONS REPRISE_VERSION_1_FILE="${fixture}")
  add_subdirectory(fuzz)
endif()

if(TARGET reprise_distributed)
  add_subdirectory(collective)
elseif(REPRISE_MPI AND REPRISE_BUILD_COMMAND AND DEFINED ENV{CI})
  message(FATAL_ERROR "Under CI the tests over MPI may not be left out, and MPI was not found")
endif()

add_subdirectory(compatibility)
add_subdirectory(compile_fail)

# Only to check our own declarations of the driver API against it.
find_path(CUDA_INCLUDE_DIR cudaTypedefs.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_INCLUDE_DIR)
  target_include_directories(test_cuda SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
endif()
