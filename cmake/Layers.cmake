# tiercel_layer(NAME FOLDER [LIBRARIES ...]) makes the static library tiercel_NAME from every source in FOLDER.
# It links the layer declared before it, so a layer cannot call into a later one.
add_library(tiercel_base INTERFACE)
target_include_directories(tiercel_base INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}
                                                  ${PROJECT_SOURCE_DIR}/include)
target_include_directories(tiercel_base SYSTEM INTERFACE ${TIERCEL_XXHASH_INCLUDE_DIR} ${TIERCEL_HIGHWAY_INCLUDE_DIR})
target_link_libraries(tiercel_base INTERFACE fmt::fmt Threads::Threads)
set(TIERCEL_LAYERS "")
set(TIERCEL_LAYER_LIBRARIES "")
set(TIERCEL_TOP_LAYER tiercel_base)

function(tiercel_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 LAYER "" "" LIBRARIES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_library(tiercel_${name} STATIC ${sources})
  target_link_libraries(tiercel_${name} PUBLIC ${TIERCEL_TOP_LAYER} ${LAYER_LIBRARIES})

  # A file named *_kernels.cpp holds inner loops, which the compiler should vectorize.
  list(FILTER sources INCLUDE REGEX "_kernels\\.cpp$")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<OR:$<CONFIG:Release>,$<CONFIG:>>:-O3>)

  set(TIERCEL_LAYERS ${TIERCEL_LAYERS} ${name} PARENT_SCOPE)
  set(TIERCEL_LAYER_LIBRARIES ${TIERCEL_LAYER_LIBRARIES} ${LAYER_LIBRARIES} PARENT_SCOPE)
  set(TIERCEL_TOP_LAYER tiercel_${name} PARENT_SCOPE)
endfunction()
