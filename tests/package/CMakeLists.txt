# The packages as users get them. Python's tests run on the installed wheel, and from outside the checkout's folders.

if(REPRISE_INSTALL)
  set(components $<$<BOOL:${REPRISE_REMOTE}>:remote> $<$<TARGET_EXISTS:reprise_collective>:collective>)
  add_test(NAME package_cmake COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cmake_package.sh ${PROJECT_BINARY_DIR} ${components})
endif()

if(NOT REPRISE_PYTHON)
  return()
endif()
find_package(Python REQUIRED)
set(options)
foreach(name CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER REPRISE_WARNINGS_AS_ERRORS REPRISE_REMOTE)
  list(APPEND options -D${name}=${${name}})
endforeach()
add_test(NAME package_wheel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wheel.sh ${Python_EXECUTABLE} ${PROJECT_BINARY_DIR} ${options})
set_tests_properties(package_wheel PROPERTIES FIXTURES_SETUP wheel)

set(installed ${PROJECT_BINARY_DIR}/installed)
add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${PROJECT_SOURCE_DIR}/tests/python)
set_tests_properties(python PROPERTIES FIXTURES_REQUIRED wheel
  ENVIRONMENT "PYTHONPATH=${installed};REPRISE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache;\
REPRISE_LLAMA_DECODE=$<TARGET_FILE:llama_decode>"
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${installed}/bin)
