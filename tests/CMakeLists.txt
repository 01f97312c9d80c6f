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
target_link_libraries(formats_test PRIVATE PkgConfig::snappy)

add_subdirectory(sql_runner)
