# Programs of each release, which never change. See README.md.

find_package(Python REQUIRED COMPONENTS Interpreter)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(settings REPRISE_DEVICE=reference REPRISE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache)

# `0.1/graphs.cpp` becomes the test `compatibility_0.1_graphs`. Any further arguments go before the program.
function(reprise_add_released_program name library)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${here} */${name}.cpp)
  foreach(source ${sources})
    get_filename_component(release ${source} DIRECTORY)
    set(target compatibility_${release}_${name})
    add_executable(${target} ${source})
    reprise_configure_test(${target})
    # A new field of a struct of options must not even warn in these.
    set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS -Wmissing-field-initializers)
    target_link_libraries(${target} PRIVATE ${library})
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${release})
    configure_file(${release}/saved.recording ${folder}/saved.recording COPYONLY)
    add_test(NAME ${target} COMMAND ${ARGN} $<TARGET_FILE:${target}> WORKING_DIRECTORY ${folder})
    set_tests_properties(${target} PROPERTIES ENVIRONMENT "${settings}")
  endforeach()
endfunction()

foreach(name kernels runtime primitives tensors graphs)
  reprise_add_released_program(${name} reprise::reprise)
endforeach()
add_test(NAME compatibility_names COMMAND ${Python_EXECUTABLE} ${here}/public_names.py ${PROJECT_SOURCE_DIR}/include)
add_test(NAME compatibility_words COMMAND ${Python_EXECUTABLE} ${here}/released_words.py)

if(REPRISE_REMOTE)
  reprise_add_released_program(saved reprise::reprise)
  file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${here} */schema/*.fbs)
  foreach(schema ${schemas})
    get_filename_component(name ${schema} NAME)
    string(REGEX REPLACE "/schema/(.*)\\.fbs" "_\\1_schema" test ${schema})
    add_test(NAME compatibility_${test}
      COMMAND ${FLATC} --conform ${here}/${schema} ${PROJECT_SOURCE_DIR}/src/remote/schema/${name})
  endforeach()
endif()

if(REPRISE_BUILD_COMMAND)
  add_test(NAME compatibility_flags COMMAND ${here}/command_flags.sh $<TARGET_FILE:reprise_command>)
  file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${here} */command.py)
  foreach(script ${scripts})
    get_filename_component(release ${script} DIRECTORY)
    add_test(NAME compatibility_${release}_command
      COMMAND ${Python_EXECUTABLE} ${here}/${script} $<TARGET_FILE:reprise_command>)
    set_tests_properties(compatibility_${release}_command PROPERTIES ENVIRONMENT "${settings}")
  endforeach()
  if(REPRISE_REMOTE)
    reprise_add_released_program(remote reprise::reprise ${here}/../through_server.sh $<TARGET_FILE:reprise_command> reference)
  endif()
endif()

if(TARGET reprise_distributed)
  list(APPEND settings ${mpi_settings})
  reprise_add_released_program(collective reprise::collective ${MPIEXEC_EXECUTABLE} -n 2)
endif()

if(REPRISE_PYTHON)
  add_test(NAME compatibility_python COMMAND ${Python_EXECUTABLE} -B ${here}/python_names.py)
  set_tests_properties(compatibility_python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
