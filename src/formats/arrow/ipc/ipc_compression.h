// The codecs of a record batch's buffers.
#pragma once

#include <span>
#include <string_view>

#include "formats/arrow/ipc/ipc_messages.h"
#include "formats/file_writer.h"

namespace tiercel::ipc {

// Throws kCorruptFile unless `frames` expands to exactly `size` bytes. A size that the codec cannot reach from so few
// bytes is refused before it is allocated.
Buffer decompress(wire::Codec codec, std::string_view frames, std::uint64_t size, MemoryPool& memory);

// Appends the size, and then a frame or, if that is no smaller, the bytes as they are.
void append_compressed(wire::Codec codec, std::string_view bytes, PieceBytes& out);

}  // namespace tiercel::ipc
