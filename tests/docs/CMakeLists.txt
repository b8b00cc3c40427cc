# The manual's examples are compiled and run, and its links, flags and variables are checked.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
set(python ${Python_EXECUTABLE} -B)

set(features --has)
if(REPRISE_REMOTE)
  list(APPEND features remote)
endif()
if(TARGET reprise_collective)
  list(APPEND features mpi)
endif()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT docs_readme.cpp docs_pages.cpp DEPENDS ${pages} extract.py pages.py
  COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/extract.py ${CMAKE_CURRENT_BINARY_DIR} ${features})
foreach(name docs_readme docs_pages)
  add_executable(${name} ${name}.cpp)
  reprise_configure_test(${name})
  target_link_libraries(${name} PRIVATE reprise::reprise)
  # Generated code is not for clang-tidy.
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()
add_dependencies(docs_pages docs_readme)
target_compile_options(docs_pages PRIVATE -Wno-shadow -Wno-unused)
target_link_libraries(docs_pages PRIVATE $<TARGET_NAME_IF_EXISTS:reprise_collective>)

add_test(NAME docs COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_pages.py)
set_tests_properties(docs PROPERTIES ENVIRONMENT REPRISE_COMMAND=$<TARGET_FILE:reprise_command>)

set(run ${python} ${CMAKE_CURRENT_SOURCE_DIR}/run_examples.py $<TARGET_FILE_DIR:docs_pages> ${features})
# One of the examples is an MPI job of one rank, which needs no network.
set(settings REPRISE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1
  OMPI_MCA_btl=self)
foreach(device reference cuda)
  add_test(NAME docs_${device}
    COMMAND ${PROJECT_SOURCE_DIR}/tests/on_device.sh $<TARGET_FILE:reprise_command> ${device} ${run})
  set_tests_properties(docs_${device} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${settings}")
endforeach()

if(REPRISE_PYTHON)
  # NetworkX finds its back ends only among installed packages.
  add_test(NAME docs_python COMMAND ${run} --python)
  set_tests_properties(docs_python PROPERTIES FIXTURES_REQUIRED wheel
    ENVIRONMENT "${settings};REPRISE_DEVICE=reference;PYTHONPATH=${PROJECT_BINARY_DIR}/installed")
endif()
