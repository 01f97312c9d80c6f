// gzip and zstd around a whole text file. Both allow any number of members, one after another, which is what lets
// workers compress their pieces apart.
#pragma once

#include <optional>

#include "formats/file_writer.h"
#include "formats/table_functions.h"

namespace tiercel {

enum class TextCompression : std::uint8_t { kNone, kGzip, kZstd };

// Nothing for 'auto'.
std::optional<TextCompression> compression_option(const NamedArgument& option);
TextCompression compression_by_extension(std::string_view path);
// ".gz", ".zst" or "".
std::string_view suffix_of(TextCompression compression);

// Into the statement's spool.
std::shared_ptr<const File> decompress(const File& file, TextCompression compression, const SourceContext& context);
// One member.
PieceBytes compress(std::string_view text, TextCompression compression, MemoryPool& memory);

}  // namespace tiercel
