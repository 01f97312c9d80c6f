// Writes files with a format's own writer, and damages them.
#pragma once

#include <random>

#include "formats/file_format.h"
#include "formats/file_writer.h"
#include "source_reading.h"

namespace tiercel {

// A piece for each morsel, none of which has more than kBatchRows rows.
inline std::string written_as(std::string_view extension, const TableSource& source, MemoryPool& memory,
                              const std::vector<NamedArgument>& options = {}) {
  const auto writer = find_file_format(extension)->make_writer(source.schema(), options, extension, memory);
  const auto encoder = writer->make_encoder();
  const auto frame = writer->make_frame();
  const auto scan = scan_all(source, memory);
  const auto reader = scan->make_reader();
  std::string bytes = frame->begin();
  for (std::size_t morsel = 0; morsel < scan->morsel_count(); ++morsel) {
    Arena arena(memory);
    Batch batch{.row_count = reader->open(morsel)};
    for (std::size_t column = 0; column < source.schema().size(); ++column) {
      batch.columns.push_back(reader->read(column, RowSelection::range(0, batch.row_count), arena));
    }
    const auto piece = encoder->encode({&batch, 1});
    bytes += frame->add(*piece, bytes.size());
    bytes += piece->bytes.view();
  }
  return bytes + frame->finish(bytes.size());
}

// Cuts the file short or flips some bits, again and again. Reading it then either works or gives an error that names
// it. Returns how often it failed.
inline int count_refusals_when_damaged(std::string_view extension, const std::string& intact, int trial_count) {
  MemoryPool memory;
  memory.set_limit_bytes(256 << 20);
  std::mt19937_64 random(intact.size());
  const ScratchFile file(extension, "");
  int refusal_count = 0;
  for (int trial = 0; trial < trial_count; ++trial) {
    std::string bytes = intact;
    if (trial % 8 == 0) bytes.resize(1 + random() % (bytes.size() - 1));
    for (int flips = trial % 8 == 0 ? 0 : 1 + trial % 3; flips != 0; --flips) {
      char& byte = bytes[random() % bytes.size()];
      byte = static_cast<char>(byte ^ 1 << random() % 8);
    }
    file.write(bytes);
    try {
      const auto source = open_path(file.path(), memory);
      const auto scan = scan_all(*source, memory);
      const auto reader = scan->make_reader();
      for (std::size_t morsel = 0; morsel < scan->morsel_count(); ++morsel) {
        visit_morsel(*reader, morsel, source->schema().size(), memory,
                     [&](std::size_t column, Vector values, std::size_t count) {
                       value_at(values, source->schema()[column].type, count - 1).to_string();
                     });
      }
    } catch (const Error& error) {
      ++refusal_count;
      EXPECT_NE(error.code(), ErrorCode::kInternal) << error.message();
      EXPECT_NE(error.message().find(file.path()), std::string::npos) << error.message();
    }
  }
  return refusal_count;
}

}  // namespace tiercel
