find_package(GTest REQUIRED)

# One test program for each layer, from the sources in the folder of its name.
foreach(layer IN LISTS TIERCEL_LAYERS)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    add_executable(${layer}_test ${sources})
    target_link_libraries(${layer}_test PRIVATE tiercel_${layer} GTest::gtest_main)
    target_compile_options(${layer}_test PRIVATE -O0)
    add_test(NAME ${layer} COMMAND ${layer}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endforeach()

# The Snappy library is the reference that our own decoder is tested against.

add_subdirectory(faults)
target_link_libraries(storage_test PRIVATE test_faults)
target_link_libraries(api_test PRIVATE test_faults)

add_subdirectory(standin)
add_dependencies(gpu_test tiercel_standin)
target_link_libraries(gpu_test PRIVATE tiercel_api)
target_compile_definitions(gpu_test PRIVATE TIERCEL_STANDIN_PATH="$<TARGET_FILE:tiercel_standin>")

add_subdirectory(sql_runner)
add_subdirectory(guest)
add_subdirectory(fuzz)

add_test(NAME exported_names COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/api/exported_names.sh $<TARGET_FILE:tiercel_shared>
                                     ${PROJECT_SOURCE_DIR}/include/tiercel/tiercel.h)

# A sanitized library cannot be loaded into a Python that is not.
if(TIERCEL_TEST_PYTHON AND NOT TIERCEL_SANITIZE)
  add_test(NAME adbc COMMAND ${TIERCEL_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/adbc)
  set_tests_properties(adbc PROPERTIES ENVIRONMENT TIERCEL_LIBRARY=$<TARGET_FILE:tiercel_shared>)
endif()

if(TIERCEL_BUILD_SHELL)
  find_package(Python3 REQUIRED)
  add_test(NAME shell COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/shell/shell_test.py)
  add_test(NAME profiles COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/shell/profile_test.py)
  set_tests_properties(shell profiles PROPERTIES ENVIRONMENT TIERCEL_SHELL=$<TARGET_FILE:tiercel_shell>)

  foreach(name IN ITEMS faults http postgresql s3)
    add_test(NAME servers.${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/servers/${name}_test.py)
    set_tests_properties(servers.${name} PROPERTIES ENVIRONMENT TIERCEL_SHELL=$<TARGET_FILE:tiercel_shell>
                                                    SKIP_RETURN_CODE 77)
  endforeach()

  # The libraries are looked for once in a process, so each way to lack them needs its own.
  function(tiercel_no_gpu_test name environment reason)
    add_test(NAME gpu.${name} COMMAND tiercel_shell -csv -c "SET gpu = 'force'; CREATE TABLE t AS FROM range(9); \
SELECT (SELECT sum(range) FROM t), status FROM gpu_devices()")
    set_tests_properties(gpu.${name} PROPERTIES ENVIRONMENT "${environment}" PASS_REGULAR_EXPRESSION "36,.*${reason}")
  endfunction()
  tiercel_no_gpu_test(no_library TIERCEL_CUDA_LIBRARY=/no/such/library.so "could not be loaded")
  tiercel_no_gpu_test(wrong_library TIERCEL_CUDA_LIBRARY=libm.so.6 "has no function cuInit")
  tiercel_no_gpu_test(no_device "TIERCEL_CUDA_LIBRARY=$<TARGET_FILE:tiercel_standin>;TIERCEL_STANDIN_DEVICES=0"
                      "sees no device")
  add_test(NAME gpu.no_cufile COMMAND tiercel_shell -csv -c "SET gpu = 'force'; EXPLAIN ANALYZE SELECT count(*) FROM \
'${PROJECT_BINARY_DIR}/no_cufile.arrow' WHERE range > 3")
  add_test(NAME gpu.write_arrow COMMAND tiercel_shell -c "COPY (FROM range(9)) TO '${PROJECT_BINARY_DIR}/no_cufile.arrow'")
  set_tests_properties(gpu.write_arrow PROPERTIES FIXTURES_SETUP arrow_file)
  set_tests_properties(
    gpu.no_cufile PROPERTIES ENVIRONMENT "TIERCEL_CUDA_LIBRARY=$<TARGET_FILE:tiercel_standin>;TIERCEL_STANDIN_CUFILE=0"
                             FIXTURES_REQUIRED arrow_file PASS_REGULAR_EXPRESSION "Staged Because: cuFile did not start")
endif()

if(TARGET tiercel_python)
  add_test(NAME python COMMAND ${TIERCEL_TEST_PYTHON} -B -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

# The ways to install that need no second build. ./dev package tries them all.
if(TIERCEL_INSTALL AND TIERCEL_BUILD_SHELL AND TIERCEL_TEST_PYTHON AND NOT TIERCEL_SANITIZE)
  add_test(NAME packages COMMAND ${TIERCEL_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/packages/try_packages.py
                                 ${PROJECT_BINARY_DIR} prefix debian)
endif()

# So that the linter knows how the C program of those packages is compiled.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL packages/consumer/group.c)
target_link_libraries(package_consumer PRIVATE tiercel::tiercel)

add_executable(planted_race sanitizers/planted_race.cpp)
target_link_libraries(planted_race PRIVATE tiercel_common)
if(TIERCEL_SANITIZE MATCHES "thread")
  add_test(NAME planted_race COMMAND planted_race)
  set_tests_properties(planted_race PROPERTIES PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race"
                                               SKIP_REGULAR_EXPRESSION "needs two processors")
endif()
