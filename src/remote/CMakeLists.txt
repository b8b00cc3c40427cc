# Remote devices and saved recordings. They are a target of their own so that the rest of the library is compiled alike
# with and without them: `absent/` defines the same entry points, which throw `unsupported`.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT REPRISE_REMOTE)
  list(FILTER sources INCLUDE REGEX "/remote/absent/[^/]*$")
  target_sources(reprise PRIVATE ${sources})
  return()
endif()
list(FILTER sources EXCLUDE REGEX "/remote/absent/[^/]*$")

find_package(OpenSSL 3 REQUIRED)
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_program(FLATC flatc REQUIRED)

# schema/NAME.fbs becomes "remote/schema/NAME_generated.h".
set(generated ${PROJECT_BINARY_DIR}/generated)
file(GLOB schemas CONFIGURE_DEPENDS schema/*.fbs)
list(TRANSFORM schemas REPLACE ".*/(.*)\\.fbs" "${generated}/remote/schema/\\1_generated.h" OUTPUT_VARIABLE headers)
add_custom_command(OUTPUT ${headers} DEPENDS ${schemas} COMMENT "Compiling the schema"
  COMMAND ${FLATC} --cpp --cpp-std c++17 --scoped-enums -o ${generated}/remote/schema ${schemas})

# For whatever includes the generated headers.
add_library(reprise_schema INTERFACE ${headers})
target_include_directories(reprise_schema SYSTEM INTERFACE ${generated} ${FLATBUFFERS_INCLUDE_DIR})

add_library(reprise_remote OBJECT ${sources})
reprise_configure_library(reprise_remote)
target_include_directories(reprise_remote PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(reprise_remote SYSTEM PRIVATE ${ASIO_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(reprise_remote PRIVATE reprise_schema fmt::fmt OpenSSL::SSL)

target_sources(reprise PRIVATE $<TARGET_OBJECTS:reprise_remote>)
target_link_libraries(reprise PRIVATE $<LINK_ONLY:OpenSSL::SSL> $<LINK_ONLY:OpenSSL::Crypto>)
