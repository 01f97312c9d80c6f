cmake_minimum_required(VERSION 3.22)
project(tiercel VERSION 0.1.0 DESCRIPTION "An embeddable analytical SQL engine" LANGUAGES C CXX)

option(TIERCEL_BUILD_SHELL "Build the shell" ${PROJECT_IS_TOP_LEVEL})
option(TIERCEL_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(TIERCEL_BUILD_BENCHMARKS "Build the microbenchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TIERCEL_INSTALL "Add the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(TIERCEL_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(TIERCEL_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined or thread")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# Each layer may include only the layers before it.
tiercel_layer(common src/common LIBRARIES TBB::tbb ${CMAKE_DL_LIBS})
tiercel_layer(types src/types LIBRARIES FastFloat::fast_float)
tiercel_layer(parser src/parser)
tiercel_layer(functions src/functions LIBRARIES PkgConfig::utf8proc PkgConfig::re2 PkgConfig::md)
tiercel_layer(expression src/expression)
tiercel_layer(storage storage LIBRARIES PkgConfig::lz4)
tiercel_layer(catalog src/catalog)
tiercel_layer(remote src/remote)
tiercel_layer(formats src/formats LIBRARIES PkgConfig::zstd ZLIB::ZLIB PkgConfig::lz4 PkgConfig::brotli PkgConfig::isal
                                            PkgConfig::simdjson PkgConfig::snappy)
tiercel_layer(plan src/plan)
tiercel_layer(binder src/binder)
tiercel_layer(optimizer optimizer)
tiercel_layer(execution execution)
tiercel_layer(gpu gpu)
tiercel_layer(api src/api)

include(cmake/FlatBuffers.cmake)

target_include_directories(tiercel_remote SYSTEM PRIVATE ${TIERCEL_CURL_INCLUDE_DIR} ${TIERCEL_LIBPQ_INCLUDE_DIR})

# Kernels are compiled at run time, against copies of these headers in the library.
file(GLOB device_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} gpu/device/*.h src/types/core/*.h)
set(embedded_headers ${PROJECT_BINARY_DIR}/embedded_headers.cpp)
add_custom_command(OUTPUT ${embedded_headers} DEPENDS cmake/EmbedHeaders.cmake ${device_headers} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${embedded_headers}
                           "-DHEADERS=${device_headers}" -P ${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake)
target_sources(tiercel_gpu PRIVATE ${embedded_headers})

# ThreadSanitizer cannot see inside oneTBB, so the one file that uses it marks its hand-overs of work by hand.
if(TIERCEL_SANITIZE MATCHES "thread")
  set_source_files_properties(src/common/scheduler.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread
                                                                  COMPILE_DEFINITIONS TIERCEL_ANNOTATE_HAND_OVERS)
endif()

include(cmake/Products.cmake)
if(TIERCEL_INSTALL)
  include(cmake/Install.cmake)
endif()

if(TIERCEL_BUILD_TESTS)
  # The environment that ./dev makes from tests/requirements.txt. Tests that need it are left out without it.
  find_program(TIERCEL_TEST_PYTHON python PATHS $ENV{TIERCEL_CACHE} $ENV{HOME}/.cache/tiercel PATH_SUFFIXES tests/bin
               NO_DEFAULT_PATH)
endif()

if(SKBUILD OR (TIERCEL_TEST_PYTHON AND NOT TIERCEL_SANITIZE AND NOT CMAKE_CROSSCOMPILING))
  add_subdirectory(src/python)
endif()

if(TIERCEL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()

if(TIERCEL_BUILD_BENCHMARKS)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
