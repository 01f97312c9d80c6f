#include <random>

#include "common/simd.h"
#include "formats/csv/csv_sniffer.h"
#include "formats/csv/csv_values.h"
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
        columns[c].push_back(value.empty() ? "NULL" : value);
        bytes += (c == 0 ? "" : ",") + spell(value);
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
  return {{"delim", Value::varchar(",")}, {"header", Value::boolean(false)}, {"escape", Value::varchar({escape})}};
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
  const ScratchFile file(".csv", "a,b\n1,\"" + std::string(csv::kMaxRowBytes + 2 * csv::kBlockBytes, 'x'));
  EXPECT_PRED_FORMAT2(IsSubstring, "line 2: a row is longer than",
                      failure_of([&] { read_as_text(*open_path(file.path(), memory), memory); }));
}

TEST(Csv, NeverRoundsAValuePastTheSample) {
  MemoryPool memory;
  const std::string row = "1," + std::string(997, 'x') + "\n";
  std::string bytes = "n,filler\n";
  for (int i = 0; i < 5000; ++i) bytes += row;
  ASSERT_GT(bytes.size(), csv::kSampleBytes);
  const ScratchFile file(".csv", bytes + "2.25,x\n");
  const std::string failure = failure_of([&] { read_as_text(*open_path(file.path(), memory), memory); });
  EXPECT_PRED_FORMAT2(IsSubstring, "line 5002: column \"n\" was sampled as BIGINT, which cannot hold \"2.25\"",
                      failure);
  EXPECT_PRED_FORMAT2(IsSubstring, "sample_size = -1", failure);
  const auto settled = open_path(file.path(), memory, {{"sample_size", Value::bigint(-1)}});
  EXPECT_EQ(read_as_text(*settled, memory)[0].back(), "2.25");
}

TEST(Csv, ChoosesOnlyATypeThatKeepsEveryValue) {
  const std::vector<std::pair<TextColumn, TypeId>> cases = {
      {{"0", "-9223372036854775808", " 9223372036854775807 "}, TypeId::kBigInt},
      {{"1", "2.25", "-.5", "1e10", "NaN", "-inf", "0.1234567890123456789"}, TypeId::kDouble},
      {{"true", "FALSE"}, TypeId::kBoolean},
      {{"2024-02-29", "0001-01-01"}, TypeId::kDate},
      {{"2024-02-29", "2024-02-29T01:02", "2024-02-29 23:59:59.123456000Z"}, TypeId::kTimestamp},
      {{"9007199254740993", "0.5"}, TypeId::kVarchar},
      {{"1", "true"}, TypeId::kVarchar},
  };
  for (const auto& [values, type] : cases) {
    csv::TypeEvidence evidence;
    for (const std::string& value : values) evidence.add(value);
    EXPECT_EQ(evidence.type(), type) << values[0];
  }
  for (const char* text :
       {"007", "00.5", "+4412", "9223372036854775808", "18446744073709551617", "1e999", "1e-999", "-", ".", "1e",
        "1_000", "0x10", "2023-02-29", "2024-13-01", "2024-01-01 24:00", "2024-01-01 Z", "2024-01-01 00:00:00+02",
        "2024-01-01 00:00:00.0000001", "2024-01-01 00:00:00."}) {
    csv::TypeEvidence evidence;
    evidence.add(text);
    EXPECT_TRUE(evidence.is_text()) << text;
  }
}

TEST(Csv, ParsesShortDecimalsExactlyAsTheLibraryDoes) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 20'000; ++trial) {
    const std::string text = fmt::format("{}.{:0{}}", random() % 100'000'000, random() % 10'000'000, random() % 10 + 1);
    double value = 0;
    ASSERT_TRUE(csv::parse_double_field(text, value));
    ASSERT_EQ(value, std::strtod(text.c_str(), nullptr)) << text;
  }
}

TEST(Csv, DamageGivesAnErrorThatNamesTheFile) {
  MemoryPool memory;
  std::mt19937_64 random(4);
  const ScratchFile file(".csv", "");
  const std::string_view replacements("\"\n\r,\\\xff\0 9", 9);
  int failure_count = 0;
  for (const std::string& path : glob_files("tests/data/csv/*")) {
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
