# A user's project, which takes Tiercel from a git URL if it is given one, and otherwise from a prefix.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

if(TIERCEL_URL)
  enable_language(CXX)
  include(FetchContent)
  FetchContent_Declare(tiercel GIT_REPOSITORY ${TIERCEL_URL} GIT_TAG main)
  FetchContent_MakeAvailable(tiercel)
else()
  find_package(tiercel 0.1 REQUIRED)
endif()

add_executable(with_shared group.c)
target_link_libraries(with_shared PRIVATE tiercel::tiercel)
add_executable(with_static group.c)
target_link_libraries(with_static PRIVATE tiercel::static)
