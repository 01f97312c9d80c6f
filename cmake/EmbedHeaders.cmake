# cmake -DROOT=... -DOUTPUT=... -DHEADERS=... -P EmbedHeaders.cmake
# Writes the source that defines embedded_headers(): the only files that a GPU kernel can include.
set(text "#include \"gpu/runtime/compiler.h\"\n\nnamespace tiercel::gpu {\n\nconstexpr EmbeddedHeader kHeaders[] = {\n")
foreach(header IN LISTS HEADERS)
  file(READ ${ROOT}/${header} content)
  string(REGEX REPLACE "^src/" "" name ${header})
  string(APPEND text "{\"${name}\", R\"embedded(${content})embedded\"},\n")
endforeach()
string(APPEND text "};\n\nstd::span<const EmbeddedHeader> embedded_headers() { return kHeaders; }\n\n}\n")
file(WRITE ${OUTPUT} "${text}")
