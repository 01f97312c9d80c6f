add_library(fuzz_targets STATIC database_targets.cpp sandbox.cpp targets.cpp)
target_link_libraries(fuzz_targets PUBLIC tiercel_api)
target_compile_options(fuzz_targets PUBLIC -O0)

add_executable(fuzz_replay replay.cpp)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)
add_test(NAME fuzz COMMAND fuzz_replay WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

if(TIERCEL_SANITIZE MATCHES "fuzzer")
  add_executable(fuzzer fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
