# ./dev bench builds these on demand.
add_executable(gpu_runtime_bench gpu/runtime_bench.cpp)
target_link_libraries(gpu_runtime_bench PRIVATE tiercel_gpu)

find_package(SQLite3)
if(SQLite3_FOUND)
  add_executable(small_bench small.cpp)
  target_link_libraries(small_bench PRIVATE tiercel::tiercel SQLite::SQLite3)
endif()

find_package(benchmark)
if(NOT benchmark_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS micro/*.cpp)
add_executable(micro_bench ${sources})
target_link_libraries(micro_bench PRIVATE ${TIERCEL_TOP_LAYER} benchmark::benchmark_main)

if(TIERCEL_BUILD_SHELL)
  add_executable(interfaces_bench interfaces.cpp)
  target_link_libraries(interfaces_bench PRIVATE tiercel::tiercel benchmark::benchmark_main)
  target_include_directories(interfaces_bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(interfaces_bench PRIVATE TIERCEL_SHELL="$<TARGET_FILE:tiercel_shell>")
  add_dependencies(interfaces_bench tiercel_shell)
endif()
