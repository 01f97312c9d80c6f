add_executable(example_c example.c)
set_target_properties(example_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(example_c PRIVATE -Wpedantic)
target_link_libraries(example_c PRIVATE tiercel::tiercel)

# This one links statically, so that both libraries are tested.
add_executable(example_cpp example.cpp)
target_compile_options(example_cpp PRIVATE -Wpedantic -Wconversion)
target_link_libraries(example_cpp PRIVATE tiercel::static)

foreach(example example_c example_cpp)
  add_test(NAME ${example} COMMAND ${example})
  set_tests_properties(${example} PROPERTIES PASS_REGULAR_EXPRESSION "^Lima 19.5\nOslo 4.5\nunknown_column")
endforeach()

if(TIERCEL_BUILD_SHELL)
  add_test(NAME example_tour COMMAND tiercel_shell -f ${CMAKE_CURRENT_SOURCE_DIR}/tour.sql)
endif()
