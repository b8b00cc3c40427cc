# `reprise bench` and the tests use these two as well.
add_library(llama_model STATIC model.cpp)
reprise_configure_target(llama_model)
target_link_libraries(llama_model PUBLIC reprise)

add_library(llama_folder STATIC folder.cpp)
reprise_configure_target(llama_folder)
target_include_directories(llama_folder INTERFACE ..)
# It does little, and optimising the templates that it includes would triple its build time.
target_compile_options(llama_folder PRIVATE -O0)
target_link_libraries(llama_folder PUBLIC llama_model PRIVATE nlohmann_json::nlohmann_json)

add_executable(llama_decode main.cpp)
reprise_configure_target(llama_decode)
target_link_libraries(llama_decode PRIVATE llama_folder)
