# The failing disk and the child processes, for the tests of the file alone and of whole databases.
add_library(test_faults STATIC processes.cpp simulated_disk.cpp trials.cpp)
target_include_directories(test_faults PUBLIC ..)
target_link_libraries(test_faults PUBLIC tiercel_common GTest::gtest)
target_compile_options(test_faults PRIVATE -O1)
