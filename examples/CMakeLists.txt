# Each example checks its own result, and the tests run it on every back end that is present, and in checked mode.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  reprise_configure_test(${name})
  target_link_libraries(${name} PRIVATE reprise::reprise ${CMAKE_DL_LIBS})
  set(devices reference cpu cuda vulkan)
  if(name MATCHES cublas)
    set(devices cuda)
  endif()
  foreach(device ${devices})
    add_test(NAME example_${name}_${device}
      COMMAND ${PROJECT_SOURCE_DIR}/tests/on_device.sh $<TARGET_FILE:reprise_command> ${device} $<TARGET_FILE:${name}>)
    set_tests_properties(example_${name}_${device} PROPERTIES
      SKIP_RETURN_CODE 77
      ENVIRONMENT REPRISE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache)
  endforeach()
  if(reference IN_LIST devices)
    add_test(NAME example_${name}_checked COMMAND ${name})
    set_tests_properties(example_${name}_checked PROPERTIES ENVIRONMENT "REPRISE_DEVICE=reference;REPRISE_CHECKED=1")
  endif()
endforeach()
