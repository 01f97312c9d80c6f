# What users get: libtiercel.so (tiercel::tiercel), libtiercel.a (tiercel::static) and the shell.
set_source_files_properties(src/api/c_database.cpp src/binder/session_functions.cpp src/formats/parquet/metadata_writer.cpp
                            PROPERTIES COMPILE_DEFINITIONS TIERCEL_VERSION="${PROJECT_VERSION}")

# Both libraries are made of the layers' object files, so nothing is compiled twice.
set(objects "")
foreach(layer IN LISTS TIERCEL_LAYERS)
  list(APPEND objects $<TARGET_OBJECTS:tiercel_${layer}>)
endforeach()
add_library(tiercel_shared SHARED ${objects})
add_library(tiercel_static STATIC ${objects})
add_library(tiercel::tiercel ALIAS tiercel_shared)
add_library(tiercel::static ALIAS tiercel_static)

foreach(library tiercel_shared tiercel_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tiercel LINKER_LANGUAGE CXX)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  foreach(dependency fmt::fmt Threads::Threads ${TIERCEL_LAYER_LIBRARIES})
    target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:${dependency}>)
  endforeach()
endforeach()

# Before 1.0, a minor version may change the C interface. A wheel holds no links, so its library has one name.
set(TIERCEL_SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(NOT SKBUILD)
  set_target_properties(tiercel_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${TIERCEL_SOVERSION})
endif()

set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(tiercel_shared PROPERTIES LINK_DEPENDS ${exports})
target_link_options(tiercel_shared PRIVATE LINKER:--version-script=${exports})
if(NOT TIERCEL_SANITIZE)
  target_link_options(tiercel_shared PRIVATE LINKER:--no-undefined)
endif()

if(TIERCEL_BUILD_SHELL)
  pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)
  file(GLOB sources CONFIGURE_DEPENDS src/shell/*.cpp)
  add_executable(tiercel_shell ${sources})
  set_target_properties(tiercel_shell PROPERTIES OUTPUT_NAME tiercel)
  target_include_directories(tiercel_shell PRIVATE src)
  target_link_libraries(tiercel_shell PRIVATE tiercel::tiercel fmt::fmt PkgConfig::edit PkgConfig::utf8proc)
endif()
