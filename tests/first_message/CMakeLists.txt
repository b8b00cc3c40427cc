add_executable(first_message first_message.cpp)
reprise_configure_test(first_message)
target_link_libraries(first_message PRIVATE reprise::reprise)
foreach(device reference cpu cuda vulkan)
  add_test(NAME first_message_${device}
    COMMAND ${PROJECT_SOURCE_DIR}/tests/on_device.sh $<TARGET_FILE:reprise_command> ${device}
      ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:first_message> 16)
  set_tests_properties(first_message_${device} PROPERTIES
    SKIP_RETURN_CODE 77
    ENVIRONMENT REPRISE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache)
endforeach()
