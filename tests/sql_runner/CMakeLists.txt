add_executable(sql_runner comparison.cpp main.cpp script.cpp subject.cpp)
target_link_libraries(sql_runner PRIVATE tiercel::tiercel fmt::fmt)
target_compile_options(sql_runner PRIVATE -O1)

function(tiercel_sql_test name)
  add_test(NAME sql.${name} COMMAND sql_runner ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

foreach(configuration default unoptimized one_thread four_threads reopened)
  tiercel_sql_test(${configuration} --${configuration} tests/sql)
endforeach()

# The runs above use the widest level that the processor has, and these the narrower ones.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  foreach(level scalar avx2)
    tiercel_sql_test(${level} --default tests/sql)
    set_tests_properties(sql.${level} PROPERTIES ENVIRONMENT TIERCEL_SIMD=${level})
  endforeach()
endif()

tiercel_sql_test(runner_sees_wrong_answers --default tests/sql_runner/wrong_answers.txt)
set_tests_properties(sql.runner_sees_wrong_answers PROPERTIES PASS_REGULAR_EXPRESSION "\n0 passed, 12 failed")
