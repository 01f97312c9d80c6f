add_executable(sql_runner comparison.cpp main.cpp script.cpp subject.cpp)
target_link_libraries(sql_runner PRIVATE tiercel::tiercel fmt::fmt)
target_compile_options(sql_runner PRIVATE -O1)

function(tiercel_sql_test name)
  add_test(NAME sql.${name} COMMAND sql_runner ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

foreach(configuration default unoptimized one_thread four_threads spilled reopened)
  tiercel_sql_test(${configuration} --${configuration} tests/sql)
endforeach()

# Through the stand-in, with every buffer between guard pages. The real NVRTC then compiles the same kernels.
set(kernel_sources ${PROJECT_BINARY_DIR}/kernel_sources)
add_dependencies(sql_runner tiercel_standin)
add_test(NAME gpu.forget_kernels COMMAND ${CMAKE_COMMAND} -E rm -rf ${kernel_sources})
tiercel_sql_test(gpu --gpu tests/sql)
add_test(NAME gpu.real_nvrtc COMMAND compile_kernels ${kernel_sources})
set(standin TIERCEL_CUDA_LIBRARY=$<TARGET_FILE:tiercel_standin> TIERCEL_GPU_EXACT_ALLOCATIONS=1
            TIERCEL_STANDIN_SOURCES=${kernel_sources})
set_tests_properties(gpu.forget_kernels PROPERTIES FIXTURES_SETUP no_old_kernels)
set_tests_properties(sql.gpu PROPERTIES ENVIRONMENT "${standin}" FIXTURES_REQUIRED no_old_kernels FIXTURES_SETUP kernels)
set_tests_properties(gpu.real_nvrtc PROPERTIES FIXTURES_REQUIRED kernels SKIP_RETURN_CODE 77)

# The kernels of the benchmark's queries spill no registers.
if(NOT TIERCEL_SANITIZE)
  find_package(Python3 REQUIRED)
  set(bench_sources ${kernel_sources}_of_bench)
  add_test(NAME gpu.forget_bench_kernels COMMAND ${CMAKE_COMMAND} -E rm -rf ${bench_sources})
  add_test(NAME gpu.bench_queries COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bench/gpu/check_kernels.py
                                          $<TARGET_FILE:tiercel_shared>)
  add_test(NAME gpu.no_spills COMMAND compile_kernels --no-spills ${bench_sources})
  set_tests_properties(gpu.forget_bench_kernels PROPERTIES FIXTURES_SETUP no_old_bench_kernels)
  set_tests_properties(
    gpu.bench_queries
    PROPERTIES ENVIRONMENT "TIERCEL_CUDA_LIBRARY=$<TARGET_FILE:tiercel_standin>;TIERCEL_STANDIN_SOURCES=${bench_sources}"
               FIXTURES_REQUIRED no_old_bench_kernels FIXTURES_SETUP bench_kernels)
  set_tests_properties(gpu.no_spills PROPERTIES FIXTURES_REQUIRED bench_kernels SKIP_RETURN_CODE 77)
endif()

# The SQL tests with every third row deferred, and then with one-row buffers and colliding hashes.
tiercel_sql_test(gpu_deferred --gpu tests/sql/gpu)
tiercel_sql_test(gpu_cramped --gpu tests/sql/gpu/joins.test tests/sql/gpu/groupings.test tests/sql/gpu/expressions.test)
set_tests_properties(sql.gpu_deferred PROPERTIES ENVIRONMENT "${standin};TIERCEL_GPU_DEFER_PERIOD=3")
set_tests_properties(sql.gpu_cramped PROPERTIES ENVIRONMENT "${standin};TIERCEL_GPU_WINDOW_ROWS=1;TIERCEL_GPU_HASH_BITS=4")
set_tests_properties(sql.gpu_deferred sql.gpu_cramped PROPERTIES FIXTURES_REQUIRED no_old_kernels FIXTURES_SETUP kernels)

# The runs above use the widest level that the processor has, and these the narrower ones.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  foreach(level scalar avx2)
    tiercel_sql_test(${level} --default tests/sql)
    set_tests_properties(sql.${level} PROPERTIES ENVIRONMENT TIERCEL_SIMD=${level})
  endforeach()
endif()

tiercel_sql_test(runner_sees_wrong_answers --default tests/sql_runner/wrong_answers.txt)
set_tests_properties(sql.runner_sees_wrong_answers PROPERTIES PASS_REGULAR_EXPRESSION "\n0 passed, 12 failed")
