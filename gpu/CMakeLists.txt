# Compiles the scalar cores for the device. NVRTC is loaded at run time, so this builds without the CUDA toolkit.
add_executable(core_compile_check core_compile_check.cpp)
target_link_libraries(core_compile_check PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

file(GLOB core_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/types/core/*.h)
add_test(NAME gpu_cores COMMAND core_compile_check ${PROJECT_SOURCE_DIR}/src ${core_headers} ../gpu/core_probe.h)
set_tests_properties(gpu_cores PROPERTIES SKIP_RETURN_CODE 77)
