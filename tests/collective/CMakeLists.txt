add_executable(test_collective "$<FILTER:$<TARGET_OBJECTS:test_support>,INCLUDE,/(device_test|scratch_folder)[.]>"
  ../conformance/runtime/sample_kernels.cpp)
reprise_configure_test(test_collective)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_precompile_headers(test_collective REUSE_FROM test_support)
endif()
reprise_add_sources(test_collective .)
target_include_directories(test_collective PRIVATE ..)
target_link_libraries(test_collective PRIVATE reprise_distributed_graph GTest::gmock fmt::fmt)

add_executable(halo ${PROJECT_SOURCE_DIR}/examples/scaling/halo.cpp)
reprise_configure_test(halo)
target_link_libraries(halo PRIVATE reprise::collective)

add_executable(scaling ${PROJECT_SOURCE_DIR}/bench/scaling.cpp ${PROJECT_SOURCE_DIR}/src/cli/bench/kronecker.cpp)
reprise_configure_target(scaling)
target_link_libraries(scaling PRIVATE reprise_distributed_graph)

# More ranks than cores, perhaps as root in a container, and on this machine alone.
set(settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
  OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none REPRISE_CPU_THREADS=1
  REPRISE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache)
set(mpi_settings ${settings} PARENT_SCOPE)

function(reprise_add_job name device)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/on_device.sh $<TARGET_FILE:reprise_command> ${device} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 PROCESSORS 2
    ENVIRONMENT "${settings};REPRISE_TEST_DEVICES=${device}")
endfunction()
set(job ${MPIEXEC_EXECUTABLE} -n)
set(suite $<TARGET_FILE:test_collective> --gtest_brief=1)
reprise_add_job(collective_cpu cpu ${job} 4 ${suite})
reprise_add_job(collective_cuda cuda ${job} 4 ${suite})
reprise_add_job(collective_vulkan vulkan ${job} 2 ${suite} --gtest_filter=Ranks.*)
reprise_add_job(collective_checked reference env REPRISE_CHECKED=1 ${job} 2 ${suite} --gtest_filter=Ranks.*:*AHubIsCut*)
reprise_add_job(collective_command cpu ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh $<TARGET_FILE:reprise_command>
  ${MPIEXEC_EXECUTABLE})
reprise_add_job(example_halo_cpu cpu ${job} 3 $<TARGET_FILE:halo>)
reprise_add_job(example_halo_cuda cuda ${job} 3 $<TARGET_FILE:halo>)
