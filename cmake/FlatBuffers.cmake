# Generates the accessors of Arrow's IPC metadata. That is done while configuring, because the lint does not build.
set(schema ${PROJECT_SOURCE_DIR}/src/formats/arrow/ipc/ipc_metadata.fbs)
set(generated ${PROJECT_BINARY_DIR}/generated)
execute_process(COMMAND ${TIERCEL_FLATC} --cpp --scoped-enums -o ${generated}/fresh ${schema} COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE ${generated}/fresh/ipc_metadata_generated.h ${generated}/ipc_metadata_generated.h ONLY_IF_DIFFERENT)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
target_include_directories(tiercel_formats SYSTEM PRIVATE ${generated} ${TIERCEL_FLATBUFFERS_INCLUDE_DIR})
