// The frames of Arrow IPC, and the metadata within them. Nothing is handed out before the FlatBuffers verifier has
// passed it, which vouches for its offsets but not for its numbers.
#pragma once

#include <ipc_metadata_generated.h>

#include <optional>
#include <string_view>

#include "common/error.h"
#include "formats/prefetched_file.h"

namespace tiercel::ipc {

// A file starts with it, padded to kAlignment, and ends with it. A stream has neither.
inline constexpr std::string_view kFileMagic = "ARROW1";
inline constexpr std::int32_t kContinuation = -1;
inline constexpr std::size_t kAlignment = 8;
// A message is read with this much first, which is all the metadata of most.
inline constexpr std::size_t kUsualMetadataBytes = 4096;
// A compressed buffer starts with its plain size, or with this if it is stored as it is.
inline constexpr std::int64_t kNotCompressed = -1;

[[noreturn]] void throw_damaged(std::string_view problem);
inline void require(bool condition, std::string_view problem) {
  if (!condition) throw_damaged(problem);
}
// `place` continues the sentence: " at byte 8".
[[noreturn]] void rethrow_naming_file(const Error& error, const File& file, std::string_view place);

// A copy, because the verifier does not check how a vector's elements are aligned. An absent vector is empty.
template <typename T, typename Element>
std::vector<T> elements_of(const flatbuffers::Vector<Element>* vector) {
  if (vector == nullptr || vector->size() == 0) return {};
  std::vector<T> elements(vector->size());
  std::memcpy(static_cast<void*>(elements.data()), vector->Data(), elements.size() * sizeof(T));
  return elements;
}

struct Message {
  Buffer bytes;
  const wire::Message* metadata;
  FileRange body;  // It lies within the file.
};

// Nothing for the marker that ends a stream, past which `offset` then moves. Otherwise it moves past the body.
std::optional<Message> read_message(const File& file, std::uint64_t& offset, MemoryPool& memory);

struct Footer {
  Buffer bytes;
  const wire::Footer* metadata;
};
// Nothing if the file does not start as Arrow's file format does.
std::optional<Footer> read_footer(const File& file, MemoryPool& memory);

}  // namespace tiercel::ipc
