# What all of the project's own targets have in common.

include(${CMAKE_CURRENT_LIST_DIR}/Unity.cmake)

function(reprise_configure_target target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20
    CXX_STANDARD_REQUIRED ON
    CXX_EXTENSIONS OFF
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
    # GCC 12 sees overlapping copies in std::string concatenation that are not there.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    # GCC 13 takes any reference from a call with a temporary for dangling, as in `stream.device().info()`.
    $<$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,13>>:-Wno-dangling-reference>
    # Recent Clangs report that the stable sorts of GCC 12's library call a function which that has itself deprecated.
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>
    $<$<BOOL:${REPRISE_WARNINGS_AS_ERRORS}>:-Werror>)
  if(REPRISE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${REPRISE_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${REPRISE_SANITIZE})
  endif()
endfunction()

# Adds every .cpp file under `folder`.
function(reprise_add_sources target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
  target_sources(${target} PRIVATE ${sources})
  reprise_unite_sources(${target} ${folder})
endfunction()

# Saves about a third of a build. It has no header of ours, so it stays the same while they change.
function(reprise_precompile_headers target)
  set(headers algorithm array atomic bit chrono cmath condition_variable cstring functional map memory mutex numeric
    optional span string string_view thread unordered_map utility variant vector fmt/core.h ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_precompile_headers(${target} PRIVATE ${headers})
    # Through them, GCC 12 sees strings of 2^63 bytes.
    target_compile_options(${target} PRIVATE -Wno-stringop-overflow -Wno-stringop-overread)
  endif()
endfunction()

# Only the public headers export, and a static build can go into a shared library of the user's.
function(reprise_configure_library target)
  reprise_configure_target(${target})
  reprise_precompile_headers(${target})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()
