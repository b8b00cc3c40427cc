# A user's project, which finds an installed Reprise, or with -DREPOSITORY=URL fetches it.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(reprise GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${TAG})
  FetchContent_MakeAvailable(reprise)
else()
  find_package(reprise 0.1 REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE reprise::reprise)
if("collective" IN_LIST COMPONENTS)
  add_executable(ranks ranks.cpp)
  target_link_libraries(ranks PRIVATE reprise::collective)
endif()
