# libtiercel_standin.so: the CUDA driver, NVRTC and cuFile, imitated on the host for tests. See docs/gpu.md.
add_library(tiercel_standin SHARED block.cpp compiler.cpp cufile.cpp driver.cpp fibers.cpp machine.cpp memory.cpp
                                   module.cpp threads.cpp)
set_target_properties(tiercel_standin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(tiercel_standin PRIVATE tiercel_base ${CMAKE_DL_LIBS})
# It plays the hardware, so sanitizers watch the kernels and not it. Fibers switch stacks by hand.
target_compile_options(tiercel_standin PRIVATE -fno-sanitize=all)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(tiercel_standin PRIVATE -fcf-protection=none)
endif()
target_compile_definitions(
  tiercel_standin PRIVATE STANDIN_COMPILER="${CMAKE_CXX_COMPILER}" STANDIN_SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}"
                          STANDIN_SANITIZE="${TIERCEL_SANITIZE}" STANDIN_HAS_MOLD=$<BOOL:${TIERCEL_HAS_MOLD}>)

# Compiles with the real NVRTC what the stand-in has saved.
add_executable(compile_kernels compile_kernels.cpp)
target_link_libraries(compile_kernels PRIVATE tiercel_gpu)
