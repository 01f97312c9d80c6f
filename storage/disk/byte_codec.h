// Runs of bytes on disk: as they are, in LZ4, or as codes of a symbol table, whichever a sample says is smallest.
// docs/segment-format.md has the bytes.
#pragma once

#include "storage/disk/disk_writer.h"
#include "storage/record.h"

namespace tiercel {

// No compressed byte stands for more than this many, which bounds what a damaged size can make a reader allocate.
inline constexpr std::size_t kMaxByteExpansion = 255;

void compress_bytes(std::span<const std::byte> bytes, DiskWriter& writer);
// It also tries a symbol table.
void compress_text(std::string_view text, DiskWriter& writer);
// Reads what either wrote. `bytes` has the size that they had.
void expand_bytes(RecordReader& reader, std::span<std::byte> bytes);

}  // namespace tiercel
