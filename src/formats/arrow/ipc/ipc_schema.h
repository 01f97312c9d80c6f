// Schemas as IPC metadata spells them. Types go by way of the C data interface's format strings, so that files and
// arrays in memory agree on what each means.
#pragma once

#include <optional>

#include "formats/arrow/arrow_format.h"
#include "formats/arrow/ipc/ipc_messages.h"

namespace tiercel::ipc {

// What one array takes up in a record batch.
struct ArrayShape {
  std::uint8_t buffer_count = 0;
  bool has_views = false;  // Then each batch says how many more buffers it has.
  bool is_union = false;   // Then it has one more before version 5.
};

struct Column {
  ArrowField field;
  std::string unsupported;  // Why it cannot be read, if so.
  std::size_t first_array = 0;
  std::int64_t dictionary_id = 0;
};

struct StoredSchema {
  std::vector<Column> columns;     // No two have the same name, whatever the case.
  std::vector<ArrayShape> arrays;  // Of all fields and their descendants, parents first.
};

StoredSchema read_schema(const wire::Schema* schema);

// A field with codes gets its position as its dictionary's id.
flatbuffers::Offset<wire::Schema> build_schema(std::span<const ArrowField> fields,
                                               flatbuffers::FlatBufferBuilder& builder);

}  // namespace tiercel::ipc
