# Compiler and linker settings that every target shares.
if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# -O3 is kept for the kernel files; elsewhere it only lengthens the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # Inside a project that chose no build type, the engine is still optimized.
  string(APPEND CMAKE_CXX_FLAGS " ${CMAKE_CXX_FLAGS_RELEASE}")
endif()

find_program(TIERCEL_CCACHE ccache)
if(TIERCEL_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With relative paths, two checkouts share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${TIERCEL_CCACHE})
  if(CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${TIERCEL_CCACHE})
  endif()
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold TIERCEL_HAS_MOLD)
if(TIERCEL_HAS_MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# -fwrapv: kernels compute on the arbitrary values under NULLs rather than branch around them.
# -ffp-contract=off: floating-point results must not depend on the SIMD target or the device.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fwrapv -ffp-contract=off -fno-math-errno)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside std::string, std::vector and the intrinsic headers (GCC bugs 105329 and 105593).
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-psabi)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-march=x86-64-v2)
endif()
if(TIERCEL_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
if(TIERCEL_SANITIZE)
  add_compile_options(-fsanitize=${TIERCEL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TIERCEL_SANITIZE})
endif()
