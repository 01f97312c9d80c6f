# A program of its own, since it replaces operator new.
add_executable(guest_test cancelling_test.cpp host_test.cpp limits_test.cpp new_failure_test.cpp)
target_link_libraries(guest_test PRIVATE tiercel_api GTest::gtest_main)
target_compile_options(guest_test PRIVATE -O0)
add_test(NAME guest COMMAND guest_test)

if(NOT TIERCEL_SANITIZE)
  add_test(NAME imported_names COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/imported_names.sh $<TARGET_FILE:tiercel_shared>)
endif()
