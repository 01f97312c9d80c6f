// What the readers of text share: its encoding, and its lines.
#pragma once

#include <optional>

#include "formats/table_functions.h"

namespace tiercel {

// The file itself, unless its byte order mark or else `encoding` names another encoding than UTF-8. Nothing is guessed.
// A byte order mark stays, as that of UTF-8.
std::shared_ptr<const File> in_utf8(std::shared_ptr<const File> file, const std::optional<std::string>& encoding,
                                    const SourceContext& context);

// From 1. It reads the file up to there.
std::uint64_t line_number_at(const File& file, std::uint64_t offset);

}  // namespace tiercel
