#include <snappy.h>

#include <random>

#include "common/simd.h"
#include "formats/parquet/decoding_kernels.h"
#include "formats/parquet/metadata.h"
#include "formats/parquet/snappy_kernels.h"
#include "parquet_files.h"

namespace tiercel {
namespace {

using testing::IsSubstring;

const std::string kFixtures = "tests/data/parquet/";

// The rows of formula_table() in make_fixtures.py.
std::vector<TextColumn> formula_columns() {
  std::vector<TextColumn> columns(8);
  for (std::int64_t i = 0; i < 400; ++i) {
    const TextColumn row = {
        std::to_string(i),
        i % 7 == 0 ? "NULL" : std::to_string(i * 37 % 1000 - 500),
        std::to_string((1 - i % 2 * 2) * i * i * i * 100'000'000'003),
        i >= 100 && i < 250 ? "NULL" : Value::floating(TypeId::kDouble, static_cast<double>(i) / 8).to_string(),
        i % 11 == 0 ? "NULL" : Value::boolean(i % 3 == 0).to_string(),
        Value::integral(Type::decimal(9, 2), i * 125 - 9000).to_string(),
        i % 13 == 0 ? "NULL" : fmt::format("word_{}", i % 5),
        fmt::format("n° {}{}", i, std::string(i % 17, '.'))};
    for (std::size_t c = 0; c < row.size(); ++c) columns[c].push_back(row[c]);
  }
  return columns;
}

void decode_everything(const std::string& path, MemoryPool& memory) {
  const auto source = open_path(path, memory);
  const auto scan = scan_all(*source, memory);
  const auto reader = scan->make_reader();
  Arena arena(memory);
  for (std::size_t column = 0; column < source->schema().size(); ++column) source->statistics(column);
  for (std::size_t morsel = 0; morsel < scan->morsel_count(); ++morsel) {
    visit_morsel(*reader, morsel, source->schema().size(), memory, [&](std::size_t, Vector vector, std::size_t count) {
      arena.reset();
      copy_vector(vector, count, arena);
    });
  }
}

TEST(Parquet, ReadsEveryEncodingAndCodecAtEverySimdLevel) {
  MemoryPool memory;
  const std::vector<std::string> paths = glob_files(kFixtures + "encodings/*.parquet");
  ASSERT_EQ(paths.size(), 8U);
  for (const SimdLevel level : supported_simd_levels()) {
    set_simd_level(level);
    for (const std::string& path : paths) {
      EXPECT_EQ(read_as_text(*open_path(path, memory), memory), formula_columns()) << path;
    }
  }
  EXPECT_EQ(memory.used_bytes(), 0U);
}

TEST(Parquet, UnpacksEveryWidthFromEveryPosition) {
  std::mt19937_64 random(1);
  std::string packed(1024, '\0');
  for (char& byte : packed) byte = static_cast<char>(random());
  for (const SimdLevel level : supported_simd_levels()) {
    set_simd_level(level);
    for (unsigned width = 0; width <= 32; ++width) {
      for (std::size_t first = 0; first < 10; ++first) {
        std::vector<std::int32_t> expected(random() % 70);
        for (std::size_t i = 0; i < expected.size() * width; ++i) {
          const std::size_t bit = first * width + i;
          expected[i / width] |= (packed[bit / 8] >> bit % 8 & 1) << i % width;
        }
        std::vector<std::int32_t> actual(expected.size());
        parquet::unpack_bits(packed.data(), first, actual.size(), width, actual.data());
        ASSERT_EQ(actual, expected) << "width " << width << " from " << first;
        const auto unpacks_to = [&]<typename T>(std::vector<T> narrow) {
          if (width > 8 * sizeof(T)) return true;
          parquet::unpack_bits(packed.data(), first, narrow.size(), width, narrow.data());
          return narrow == std::vector<T>(expected.begin(), expected.end());
        };
        ASSERT_TRUE(unpacks_to(std::vector<std::int8_t>(expected.size())) &&
                    unpacks_to(std::vector<std::int16_t>(expected.size())));
      }
    }
  }
}

TEST(Parquet, DecodesSmallDictionariesOfNumbersAtEverySimdLevel) {
  MemoryPool memory;
  std::mt19937_64 random(4);
  for (const std::int64_t step : {1, 300, 70'000}) {
    for (const std::uint64_t entry_count : {9, 17, 33, 64, 65}) {
      TestTable table{{{"a", TypeId::kBigInt}}, {{}}};
      while (table.columns[0].size() < 1001)
        table.columns[0].push_back(Value::bigint((static_cast<std::int64_t>(random() % entry_count) - 40) * step * 2));
      const auto source = open_bytes(std::make_shared<CountingFile>(parquet_bytes(table, {}, memory)), memory);
      for (const SimdLevel level : supported_simd_levels()) {
        set_simd_level(level);
        ASSERT_TRUE(read_filtered(*source, 0, IsNull{true}, 0, true, memory).values == table.columns[0]) << entry_count;
      }
    }
  }
}

TEST(Parquet, KeepsTextInItsDictionaryAndNumbersNarrow) {
  MemoryPool memory;
  const auto source = open_path(kFixtures + "encodings/dictionary.parquet", memory);
  const auto scan = scan_all(*source, memory);
  const auto reader = scan->make_reader();
  Arena arena(memory);
  const RowSelection rows = RowSelection::range(0, reader->open(0));
  const Vector words = reader->read(6, rows, arena);
  ASSERT_TRUE(words.is_dictionary());
  EXPECT_EQ(words.dictionary->size, 5U);
  EXPECT_FALSE(words.stable);
  EXPECT_EQ(reader->read(1, rows, arena).lane, Lane::kInt16);
  EXPECT_EQ(reader->read(5, rows, arena).lane, Lane::kInt16);
}

TEST(Parquet, SlicesALargeRowGroupAndReadsTheSlicesInAnyOrder) {
  MemoryPool memory;
  const auto source = open_path(kFixtures + "large_row_group.parquet", memory);
  const auto scan = scan_all(*source, memory);
  ASSERT_EQ(scan->morsel_count(), 3U);
  EXPECT_EQ(scan->row_group_of(2), 0U);
  const auto reader = scan->make_reader();
  Arena arena(memory);
  for (const std::size_t morsel : {0, 2, 1, 2, 0, 1}) {
    const std::size_t row_count = reader->open(morsel);
    for (const std::size_t row : {std::size_t{0}, row_count / 2, row_count - 1}) {
      const std::size_t id = morsel * 64 * kBatchRows + row;
      const auto text_of = [&](std::size_t column) {
        return value_at(reader->read(column, RowSelection::range(row, 1), arena), source->schema()[column].type, 0);
      };
      EXPECT_EQ(text_of(0).to_string(), std::to_string(id));
      EXPECT_EQ(text_of(1).to_string(), id % 1000 == 0 ? "NULL" : fmt::format("word_{}", id / 7000));
    }
  }
}

// The row groups hold (1, NaN), (-0, -0) and NULLs; ("a", "b") and ("z", "é"); (1, 2^32 - 1) and (5, 6).
TEST(Parquet, SkipsRowGroupsOnlyWhereStatisticsProveIt) {
  MemoryPool memory;
  const auto source = open_path(kFixtures + "bounds.parquet", memory);
  const auto scan = scan_all(*source, memory);
  const auto groups_read = [&](std::size_t column, const ColumnFilter& filter) {
    std::string groups;
    for (std::size_t morsel = 0; morsel < scan->morsel_count(); ++morsel) {
      const ZoneVerdict verdict = scan->make_reader()->judge(morsel, column, filter);
      if (verdict != ZoneVerdict::kNoRow) groups += std::to_string(morsel);
    }
    return groups;
  };
  EXPECT_EQ(groups_read(0, FloatRange{5, std::numeric_limits<double>::quiet_NaN()}), "01");
  EXPECT_EQ(groups_read(0, FloatRange{0, 0}), "1");
  EXPECT_EQ(groups_read(0, IsNull{}), "2");
  EXPECT_EQ(groups_read(0, IsNull{.negated = true}), "01");
  EXPECT_EQ(groups_read(1, TextSet{{"é"}}), "1");
  EXPECT_EQ(groups_read(1, TextSet{{"a"}, true}), "01");
  EXPECT_EQ(groups_read(1, TextRange{"", "z"}), "0");
  EXPECT_EQ(groups_read(2, IntegerRange{3'000'000'000, kInt128Max}), "0");
  EXPECT_EQ(source->statistics(2).facts.range, (IntegerRange{1, 0xffff'ffff}));
}

// Small pages of another writer, whose ends fall anywhere in a word of the mask.
TEST(Parquet, FiltersAcrossPagesInEveryEncoding) {
  MemoryPool memory;
  const std::vector<TextColumn> columns = formula_columns();
  const std::pair<std::size_t, ColumnFilter> filters[] = {
      {0, IntegerRange{65, 290}}, {1, IntegerRange{-20, 20}}, {3, IsNull{}},
      {3, FloatRange{10, 40}},    {6, TextSet{{"word_3"}}},   {7, TextMatch{*TextPattern::from_like("n%1%....")}}};
  for (const std::string& path : glob_files(kFixtures + "encodings/*.parquet")) {
    const auto source = open_path(path, memory);
    for (const auto& [tested, filter] : filters) {
      const std::vector<Value> values =
          read_filtered(*source, 0, IsNull{.negated = true}, tested, false, memory).values;
      Arena arena(memory);
      std::uint64_t mask[mask_words(400)];
      fill_mask(mask, 400);
      apply_filter(filter, vector_of(values, source->schema()[tested].type, arena), 400, mask, arena);
      for (std::size_t output = 0; output < columns.size(); ++output) {
        TextColumn expected;
        for_each_set_bit(mask, 400, [&](std::size_t row) { expected.push_back(columns[output][row]); });
        TextColumn actual;
        for (const Value& value : read_filtered(*source, tested, filter, output, true, memory).values)
          actual.push_back(value.to_string());
        ASSERT_FALSE(expected.empty());
        ASSERT_EQ(actual, expected) << path << ", columns " << tested << " and " << output;
      }
    }
  }
}

TEST(Parquet, ChecksPageChecksums) {
  MemoryPool memory;
  std::string bytes = bytes_of_file(kFixtures + "encodings/plain_checksums.parquet");
  bytes[bytes.find("n° 33")] = 'm';
  const ScratchFile file(".parquet", bytes);
  EXPECT_PRED_FORMAT2(IsSubstring, "column \"note\" of row group 0: a page fails its checksum",
                      failure_of([&] { decode_everything(file.path(), memory); }));
}

TEST(Parquet, RefusesAFileThatChangesAfterOpening) {
  MemoryPool memory;
  const ScratchFile file(".parquet", bytes_of_file(kFixtures + "integers.parquet"));
  const auto source = open_path(file.path(), memory);
  file.write(bytes_of_file(kFixtures + "decimals.parquet"));
  EXPECT_PRED_FORMAT2(IsSubstring, "changed while", failure_of([&] { read_as_text(*source, memory); }));
}

TEST(Parquet, BoundsTheDepthAndTheListsOfMetadata) {
  EXPECT_PRED_FORMAT2(IsSubstring, "nested too deeply",
                      failure_of([] { parquet::parse_file_metadata(std::string(100'000, '\xfc')); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "ends early",
                      failure_of([] { parquet::parse_file_metadata("\x99\xf1\xff\xff\xff\xff\xff\x0f"); }));
}

// Words that ascend, repeat or are small, as in a page of numbers.
std::string number_bytes(std::mt19937_64& random) {
  std::string bytes;
  const bool ascends = random() % 2 == 0;
  const std::uint64_t spread = std::uint64_t{2} << random() % (ascends ? 3 : 20);
  for (std::uint64_t count = random() % 12'000, word = random() % 100'000; count != 0; --count) {
    word = (ascends ? word : 0) + random() % spread;
    bytes.append(reinterpret_cast<const char*>(&word), sizeof(word));
  }
  return bytes;
}

// Runs of noise between repeats of every short period, and of far ones.
std::string compressible_bytes(std::mt19937_64& random) {
  if (random() % 4 == 0) return number_bytes(random);
  std::string bytes;
  for (const std::size_t size = random() % (std::size_t{1} << random() % 16); bytes.size() < size;) {
    const std::size_t offset = 1 + random() % (random() % 2 == 0 ? 70 : 5000);
    const bool repeats = offset <= bytes.size() && random() % 3 != 0;
    for (auto length = random() % (random() % 8 == 0 ? 400 : 20); length != 0; --length) {
      bytes += repeats ? bytes[bytes.size() - offset] : static_cast<char>(random());
    }
  }
  return bytes;
}

std::optional<std::string> expand_with_own_snappy(const std::string& compressed, std::size_t size) {
  const std::string input = compressed + std::string(kSimdPadding, '\0');
  std::string output(size + kSimdPadding, '\0');
  try {
    if (parquet::expand_snappy({input.data(), compressed.size()}, {output.data(), size})) return output.substr(0, size);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::kCorruptFile);
  }
  return std::nullopt;
}

TEST(Parquet, DecodesSnappyAsTheLibraryDoesEvenWhenDamaged) {
  std::mt19937_64 random(2);
  for (const SimdLevel level : supported_simd_levels()) {
    set_simd_level(level);
    for (int trial = 0; trial < 1000; ++trial) {
      const std::string bytes = compressible_bytes(random);
      std::string compressed;
      snappy::Compress(bytes.data(), bytes.size(), &compressed);
      ASSERT_EQ(expand_with_own_snappy(compressed, bytes.size()), bytes) << trial;
      if (compressed.size() < 10) continue;
      std::string cut = compressed.substr(0, 5 + random() % (compressed.size() - 5));
      std::string start(bytes.size() + kSimdPadding, '\0');
      const std::size_t cut_size = cut.size();
      start.resize(parquet::expand_snappy_prefix({cut.append(kSimdPadding, '\1').data(), cut_size},
                                                 {start.data(), bytes.size()}));
      ASSERT_TRUE(bytes.starts_with(start)) << trial;
      const std::string damaged = damage(compressed, random);
      std::size_t size = 0;
      std::string expected;
      const bool valid = snappy::GetUncompressedLength(damaged.data(), damaged.size(), &size) && size == bytes.size() &&
                         snappy::Uncompress(damaged.data(), damaged.size(), &expected);
      ASSERT_EQ(expand_with_own_snappy(damaged, bytes.size()), valid ? std::optional(expected) : std::nullopt) << trial;
    }
  }
}

// Damage to a value that no checksum covers cannot be noticed, so not every file fails.
TEST(Parquet, DamageGivesAnErrorThatNamesTheFile) {
  constexpr int kTrials = 300;
  MemoryPool memory;
  memory.set_limit_bytes(256 << 20);
  std::mt19937_64 random(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  const ScratchFile file(".parquet", "");
  for (const std::string& path : glob_files(kFixtures + "**/*.parquet")) {
    const std::string intact = bytes_of_file(path);
    int failure_count = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      file.write(damage(intact, random));
      try {
        decode_everything(file.path(), memory);
      } catch (const Error& error) {
        ++failure_count;
        const ErrorCode code = error.code();
        ASSERT_TRUE(code == ErrorCode::kCorruptFile || code == ErrorCode::kUnsupported ||
                    code == ErrorCode::kOutOfRange)
            << path << ", trial " << trial << ": " << error.message();
        ASSERT_PRED_FORMAT2(IsSubstring, file.path(), error.message());
      }
    }
    EXPECT_GT(failure_count, kTrials / 10) << path;
  }
  EXPECT_EQ(memory.used_bytes(), 0U);
}

}  // namespace
}  // namespace tiercel
