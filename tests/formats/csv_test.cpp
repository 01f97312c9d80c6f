#include <random>

#include "common/simd.h"
#include "formats/csv/csv_blocks.h"
#include "formats/csv/csv_writer.h"
#include "source_reading.h"

namespace tiercel {
namespace {

using testing::IsSubstring;

// Text that is dense in the characters that have a meaning, and the file that spells it.
class RandomTable {
 public:
  RandomTable(std::uint64_t seed, char escape, std::size_t min_bytes) : random_(seed), escape_(escape) {
    while (bytes.size() < min_bytes) {
      if (!bytes.empty()) bytes += std::array{"\n", "\r\n", "\r", "\n\n"}[random_() % 4];
      for (std::size_t c = 0; c < columns.size(); ++c) {
        const std::string value = random_text();
        const std::string spelled = spell(value);
        columns[c].push_back(spelled.empty() ? "NULL" : value);
        bytes += (c == 0 ? "" : ",") + spelled;
      }
    }
  }

  std::vector<TextColumn> columns{3};
  std::string bytes;

 private:
  std::string random_text() {
    const std::string_view alphabet = random_() % 2 == 0 ? "ab\"\\" : "a,\"\"\n\r\\";
    std::string text(random_() % (random_() % 4 == 0 ? 200 : 5), ' ');
    for (char& c : text) c = alphabet[random_() % alphabet.size()];
    return text;
  }

  std::string spell(const std::string& value) {
    if (!value.starts_with('"') && value.find_first_of(",\r\n") == std::string::npos && random_() % 4 != 0)
      return value;
    std::string quoted = "\"";
    for (const char c : value) {
      if (c == '"' || c == escape_) quoted += escape_;
      quoted += c;
    }
    return quoted + '"';
  }

  std::mt19937_64 random_;
  char escape_;
};

std::vector<NamedArgument> text_options(char escape) {
  return {{"delim", Value::varchar(",")},
          {"header", Value::boolean(false)},
          {"escape", Value::varchar({escape})},
          {"skip_empty_rows", Value::boolean(false)}};
}

TEST(Csv, ReadsBackRandomTablesAtEverySimdLevel) {
  MemoryPool memory;
  for (const SimdLevel level : supported_simd_levels()) {
    set_simd_level(level);
    for (std::size_t seed = 0; seed < 200; ++seed) {
      const char escape = seed % 2 == 0 ? '"' : '\\';
      const RandomTable table(seed, escape, 1 + seed * seed / 10);
      const ScratchFile file(".csv", table.bytes);
      ASSERT_EQ(read_as_text(*open_path(file.path(), memory, text_options(escape)), memory), table.columns) << seed;
    }
  }
}

TEST(Csv, CutsBlocksBetweenRowsWhateverTheOrderOfReading) {
  MemoryPool memory;
  const RandomTable table(1, '"', 3 * csv::kBlockBytes);
  const ScratchFile file(".csv", table.bytes);
  const auto source = open_path(file.path(), memory, text_options('"'));
  EXPECT_TRUE(read_as_text(*source, memory, MorselOrder::kForward) == table.columns);
  EXPECT_TRUE(read_as_text(*source, memory, MorselOrder::kBackward) == table.columns);
}

// With one column, a line feed that was parted from its carriage return would be a NULL row.
TEST(Csv, ReadsRowsThatEndAroundABlocksEndOrSpanBlocks) {
  MemoryPool memory;
  constexpr std::size_t kEdge = csv::kBlockBytes;
  for (const std::size_t size : {kEdge - 3, kEdge - 2, kEdge - 1, kEdge, 2 * kEdge + 5}) {
    const std::string text(size, 'x');
    const ScratchFile file(".csv", "name\r\n" + text + "\r\nlast\r\n");
    EXPECT_TRUE(read_as_text(*open_path(file.path(), memory), memory)[0] == (TextColumn{text, "last"})) << size;
  }
}

TEST(Csv, LimitsTheSizeOfARow) {
  MemoryPool memory;
  const ScratchFile file(".csv",
                         "a,b\n1,\"" + std::string(csv::kDefaultMaxRowBytes + 2 * csv::kBlockBytes, 'x') + "\"\n");
  EXPECT_PRED_FORMAT2(IsSubstring, "line 2: a row is longer than",
                      failure_of([&] { read_as_text(*open_path(file.path(), memory), memory); }));
}

std::string written(const Schema& schema, const Batch& batch, const std::vector<NamedArgument>& options,
                    MemoryPool& memory) {
  const std::unique_ptr<FileWriter> writer = make_csv_writer(schema, options, "csv", memory);
  const std::unique_ptr<FileFrame> frame = writer->make_frame();
  const std::unique_ptr<FilePiece> piece = writer->make_encoder()->encode({&batch, 1});
  std::string bytes = frame->begin();
  bytes += frame->add(*piece, bytes.size());
  bytes += piece->bytes.view();
  return bytes + frame->finish(bytes.size());
}

TEST(Csv, WhatIsWrittenReadsBackInAnyDialectAcrossBlocksAtEverySimdLevel) {
  MemoryPool memory;
  std::mt19937_64 random(5);
  const auto pick = [&](std::initializer_list<const char*> texts) {
    return std::string(texts.begin()[random() % texts.size()]);
  };
  for (const SimdLevel level : supported_simd_levels()) {
    set_simd_level(level);
    for (int trial = 0; trial < 300; ++trial) {
      Arena arena(memory);
      Schema schema;
      Batch batch{.row_count = 1 + random() % 40};
      std::vector<TextColumn> expected(1 + random() % 3);
      for (TextColumn& column : expected) {
        schema.push_back({fmt::format("name{}", schema.size()), TypeId::kVarchar});
        auto* values = arena.allocate<StringRef>(batch.row_count);
        auto* validity = arena.allocate_zeroed<std::uint64_t>(1);
        for (std::size_t row = 0; row < batch.row_count; ++row) {
          std::string text;
          for (auto parts = random() % (random() % 8 == 0 ? 90 : 4); parts != 0; --parts) {
            text += pick({"a", "NA", " ", ",", ";", "|", "\t", "\"", "'", "\\", "\n", "\r", "#", "é"});
          }
          values[row] = copy_string(text, arena);
          if (random() % 4 != 0) set_bit(validity, row);
          column.push_back(test_bit(validity, row) ? text : "NULL");
        }
        batch.columns.push_back(flat_vector(values, validity));
      }
      // A third of the files are in the default dialect, which the reader is not told.
      std::vector<NamedArgument> options;
      if (trial % 3 != 0) {
        options = {{"delim", Value::varchar(pick({",", ";", "\t", "||", "é"}))},
                   {"quote", Value::varchar(pick({"\"", "'"}))},
                   {"escape", Value::varchar(pick({"", "\\"}))},
                   {"nullstr", Value::varchar(pick({"", "NA"}))},
                   {"new_line", Value::varchar(pick({"\n", "\r\n", "\r"}))},
                   {"header", Value::boolean(true)}};
      }
      const std::string bytes = written(schema, batch, options, memory);
      const ScratchFile file(".csv", bytes);
      options.push_back({"buffer_size", Value::bigint(static_cast<std::int64_t>(64 + random() % 200))});
      const MorselOrder order = trial % 2 == 0 ? MorselOrder::kForward : MorselOrder::kBackward;
      ASSERT_EQ(read_as_text(*open_path(file.path(), memory, options), memory, order), expected) << bytes;
    }
  }
}

TEST(Csv, DamageGivesAnErrorThatNamesTheFile) {
  MemoryPool memory;
  std::mt19937_64 random(4);
  const ScratchFile file(".csv", "");
  const std::string_view replacements("\"\n\r,\\\xff\0 9", 9);
  int failure_count = 0;
  for (const std::string& path : glob_files("tests/data/csv/*.?sv")) {
    for (int trial = 0; trial < 200; ++trial) {
      std::string bytes = bytes_of_file(path) + '\n';
      bytes[random() % bytes.size()] = replacements[random() % replacements.size()];
      file.write(trial % 2 == 0 ? bytes : bytes.substr(0, random() % bytes.size()));
      try {
        read_as_text(*open_path(file.path(), memory), memory);
      } catch (const Error& error) {
        ++failure_count;
        ASSERT_NE(error.code(), ErrorCode::kInternal) << error.message();
        ASSERT_PRED_FORMAT2(IsSubstring, file.path(), error.message());
      }
    }
  }
  EXPECT_GT(failure_count, 100);
}

}  // namespace
}  // namespace tiercel
