// What an Arrow file or stream holds: its schema, and where its record batches and dictionaries are.
#pragma once

#include <unordered_map>

#include "formats/arrow/ipc/ipc_batch.h"
#include "formats/table_functions.h"

namespace tiercel::ipc {

struct BatchEntry {
  std::uint64_t offset = 0;  // Of its message.
  std::uint64_t row_count = 0;
  std::uint64_t body_bytes = 0;
};

// A dictionary with its deltas, which serves until another replaces it.
struct DictionaryEntry {
  std::size_t first_batch = 0;
  std::vector<std::uint64_t> offsets;
};

struct Index {
  StoredSchema schema;
  std::vector<BatchEntry> batches;  // None is empty.
  std::uint64_t row_count = 0;
  std::unordered_map<std::int64_t, std::vector<DictionaryEntry>> dictionaries;

  // Null if none has come by then, which is allowed while every code is NULL.
  const DictionaryEntry* dictionary_for(std::int64_t id, std::size_t batch) const;
};

// Reads and checks the metadata of every message, and no body.
Index read_index(const File& file, const SourceContext& context);

}  // namespace tiercel::ipc
