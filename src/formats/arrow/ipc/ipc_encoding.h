// Turns rows into IPC messages.
#pragma once

#include <unordered_map>

#include "common/function_ref.h"
#include "formats/arrow/arrow_export.h"
#include "formats/arrow/ipc/ipc_schema.h"
#include "formats/file_writer.h"

namespace tiercel::ipc {

// The fields that columns are stored as. Throws kUnsupported for a type that has none.
std::vector<ArrowField> stored_fields(const Schema& schema);

// The metadata with its marker, its size and its padding.
std::string frame_message(flatbuffers::FlatBufferBuilder& builder, wire::Header type, flatbuffers::Offset<void> header,
                          std::size_t body_bytes);

// Gathers the rows of one record batch or dictionary.
class MessageEncoder {
 public:
  MessageEncoder(std::span<const ArrowField> fields, std::optional<wire::Codec> codec, MemoryPool& memory);

  // A field with codes is given its codes.
  void append(const Batch& batch);
  // Appends the body, returns the message that goes before it, and starts afresh.
  std::string finish(PieceBytes& body, std::optional<std::int64_t> dictionary_id = std::nullopt);

 private:
  std::vector<ArrowFormat> formats_;
  std::optional<wire::Codec> codec_;
  ArrowBatchBuilder builder_;
  Arena scratch_;
};

// Numbers distinct strings in the order in which they come.
class StringCodes {
 public:
  // An ENUM starts with all of its labels, so that its values are their codes.
  StringCodes(const Type& type, MemoryPool& memory);

  Vector encode(Vector strings, std::size_t row_count, Arena& arena);
  // Calls visit(batch) with the strings so far, as one column.
  void for_each_batch(FunctionRef<void(const Batch&)> visit) const;

 private:
  std::int32_t code_of(std::string_view string);

  Arena text_;
  bool is_enum_;
  std::unordered_map<std::string_view, std::int32_t> codes_;
  std::vector<std::string_view> strings_;
};

}  // namespace tiercel::ipc
