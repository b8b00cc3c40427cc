# REPRISE_UNITY: compiles several files as one, so that their headers are parsed and their templates instantiated once.
#
# Files keep private names without regard to each other, and CMake's own batches would let those clash or, worse, be
# taken for an overload. So a file joins a unit only if it never uses a name that an earlier file there keeps private.
# Declarations are found by their layout, which clang-format fixes. Two headers that give one name two meanings still
# clash, and the compiler then says so: rename one.

# The code of a file, with none of the characters that CMake's lists treat specially.
function(_reprise_read_code file result)
  file(READ ${file} code)
  string(REGEX REPLACE "[][;]" "=" code "${code}")
  string(REPLACE "\\" "" code "${code}")
  string(REPLACE "\n}  // namespace\n" "\n@\n" code "${code}")
  string(REGEX REPLACE "//[^\n]*|#include[^\n]*|\"[^\"\n]*\"" "" code "${code}")
  set(${result} "${code}" PARENT_SCOPE)
endfunction()

# The names that `code` declares outside its functions and classes.
function(_reprise_declared_names code result)
  string(REGEX REPLACE "\n(namespace |using [^ ]*::|static_assert)[^\n]*" "" code "${code}")
  string(REGEX MATCHALL "\nenum [A-Z][^}]*" enumerations "${code}")
  string(REGEX MATCHALL "k[A-Z][A-Za-z0-9]*" enumerators "${enumerations}")
  string(REGEX REPLACE "<[^<>\n]*>|==nodiscard==|==maybe_unused==|==noreturn==| final| : [^\n{]*" " " code "${code}")
  string(REGEX MATCHALL "\n[A-Za-z][^\n({=]*[({=]" heads "${code}")
  string(REGEX MATCHALL "[ *&][A-Za-z_][A-Za-z0-9_]* *[({=]" names "${heads}")
  string(REGEX REPLACE "[ *&({=]" "" names "${names}")
  set(${result} ${names} ${enumerators} PARENT_SCOPE)
endfunction()

# Sorts the .cpp files under `folder` into units, if it is in src/: tests declare their names through macros.
function(reprise_unite_sources target folder)
  get_filename_component(folder ${folder} ABSOLUTE)
  set(product ${PROJECT_SOURCE_DIR}/src)
  cmake_path(IS_PREFIX product ${folder} is_product)
  if(NOT REPRISE_UNITY OR NOT is_product)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes an included source file for a header, where a member of a private type would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  # More would save little, and leave cores idle at the end of a build.
  set(most_files 20)
  file(GLOB_RECURSE sources ${folder}/*.cpp)
  file(GLOB_RECURSE headers ${folder}/*.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources} ${headers})
  set(shared_names)
  foreach(header IN LISTS headers)
    _reprise_read_code(${header} code)
    _reprise_declared_names("${code}" names)
    list(APPEND shared_names ${names})
  endforeach()
  list(JOIN shared_names " " shared_names)

  cmake_path(GET folder FILENAME part)
  set(units)
  foreach(source IN LISTS sources)
    _reprise_read_code(${source} code)
    string(REGEX MATCHALL "\nnamespace {[^@]*" unnamed_namespaces "${code}")
    _reprise_declared_names("${unnamed_namespaces}" private)
    list(JOIN private "|" private)
    # Its macros or directives would reach the next file, or another file's header would bring a rival to its name.
    if(code MATCHES "\n(#define|using namespace [a-z_]+=)" OR " ${shared_names} " MATCHES " (${private}) ")
      continue()
    endif()
    string(REGEX REPLACE "(\\.|->)[a-z_0-9]+" "" code "${code}")
    string(REGEX REPLACE "[^A-Za-z0-9_]+" " " words " ${code} ")

    set(chosen)
    foreach(unit IN LISTS units)
      if(${unit}_size LESS most_files AND NOT words MATCHES " (${${unit}_private}) ")
        set(chosen ${unit})
        break()
      endif()
    endforeach()
    if(NOT chosen)
      list(LENGTH units count)
      set(chosen ${part}_${count})
      list(APPEND units ${chosen})
      set(${chosen}_size 0)
    endif()
    math(EXPR ${chosen}_size "${${chosen}_size} + 1")
    string(APPEND ${chosen}_private "|${private}")
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${chosen})
  endforeach()
endfunction()
