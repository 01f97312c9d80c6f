#include <cmath>

#include "formats/parquet/byte_cursor.h"
#include "formats/parquet/parquet_file.h"
#include "formats/parquet/stated_bounds.h"
#include "parquet_files.h"

namespace tiercel {
namespace {

using testing::IsSubstring;
using Random = std::mt19937_64;

const std::vector<Type> kTypes = {TypeId::kBoolean,  TypeId::kTinyInt,    TypeId::kSmallInt,    TypeId::kInteger,
                                  TypeId::kBigInt,   TypeId::kUTinyInt,   TypeId::kUSmallInt,   TypeId::kUInteger,
                                  TypeId::kUBigInt,  Type::decimal(9, 2), Type::decimal(18, 0), Type::decimal(38, 9),
                                  TypeId::kDate,     TypeId::kTimestamp,  TypeId::kTimestampTz, TypeId::kTimestampNs,
                                  TypeId::kTime,     TypeId::kUuid,       TypeId::kFloat,       TypeId::kDouble,
                                  TypeId::kInterval, TypeId::kVarchar,    TypeId::kBlob};

Value random_value(const Type& type, unsigned bits, Random& random) {
  if (type.is_integral()) {
    const IntegerRange range = type.range();
    if (bits > 100 && random() % 16 == 0) return Value::integral(type, random() % 2 == 0 ? range.min : range.max);
    const Int128 value = static_cast<Int128>(UInt128{random()} << 64 | random()) >> (127 - bits);
    return Value::integral(
        type, range.contains(value) ? value : static_cast<Int128>(static_cast<UInt128>(value) % range.max));
  }
  if (type.is_floating()) {
    constexpr double kSpecial[] = {0.0, -0.0, INFINITY, -INFINITY, NAN};
    return Value::floating(type, bits % 3 == 0 && random() % 50 == 0 ? kSpecial[random() % 5]
                                                                     : static_cast<float>(random() % 9999) / 8 - 500);
  }
  if (type == TypeId::kInterval) {
    return Value::interval({static_cast<std::int32_t>(random() % 99), static_cast<std::int32_t>(random() % 99),
                            static_cast<std::int64_t>(random() >> 32) * 1000});
  }
  const std::string_view pieces[] = {"a", "z", "\x7f", "é", "\U0010ffff", type == TypeId::kBlob ? "\xff" : "€"};
  std::string text(bits % 2 * 60, 'x');
  for (auto length = random() % (bits % 40 + 1); length != 0; --length) text += pieces[random() % 6];
  return type == TypeId::kBlob ? Value::blob(text) : Value::varchar(text);
}

// Few or many distinct values, in runs, sorted or not, with no NULLs, some or only those.
std::vector<Value> random_column(const Type& type, std::size_t row_count, Random& random) {
  const auto bits = static_cast<unsigned>(random() % (random() % 2 == 0 ? 20 : 128));
  std::vector<Value> pool(random() % 2 == 0 ? 1 + random() % 300 : row_count);
  for (Value& value : pool) value = random_value(type, bits, random);
  const std::size_t run = random() % 4 == 0 ? 1 + random() % 200 : 1;
  std::vector<Value> values;
  while (values.size() < row_count)
    values.resize(std::min(row_count, values.size() + 1 + random() % run), pool[random() % pool.size()]);
  if (random() % 3 == 0) std::ranges::sort(values, [](const Value& a, const Value& b) { return compare(a, b) < 0; });
  const std::size_t nulls_before = random() % 4 == 0 ? random() % (row_count * 3 / 2 + 1) : 0;
  const std::size_t null_percent = random() % 2 * (random() % 60);
  for (std::size_t row = 0; row < row_count; ++row) {
    if (row < nulls_before || random() % 100 < null_percent) values[row] = Value::null(type);
  }
  return values;
}

ColumnFilter random_filter(const std::vector<Value>& values, Random& random) {
  const Value& a = values[random() % values.size()];
  const Value& b = random() % 2 == 0 ? a : values[random() % values.size()];
  const Type& type = a.type();
  if (a.is_null() || b.is_null() || type == TypeId::kInterval) return IsNull{random() % 2 == 0};
  const auto& [low, high] = std::minmax(a, b, [](const Value& x, const Value& y) { return compare(x, y) < 0; });
  if (type.is_integral()) return IntegerRange{low.as_integral(), high.as_integral()};
  if (type.is_floating()) return FloatRange{low.as_floating(), high.as_floating()};
  if (random() % 3 == 0) return TextMatch{{.middles = {"az"}}, random() % 2 == 0};
  if (&a == &b) return TextSet{{a.as_string()}, random() % 4 == 0};
  return TextRange{low.as_string(), high.as_string()};
}

std::vector<Value> passing_values(const std::vector<Value>& tested, const ColumnFilter& filter,
                                  const std::vector<Value>& output, MemoryPool& memory) {
  Arena arena(memory);
  auto* mask = arena.allocate<std::uint64_t>(mask_words(tested.size()));
  fill_mask(mask, tested.size());
  apply_filter(filter, vector_of(tested, tested[0].type(), arena), tested.size(), mask, arena);
  std::vector<Value> passing;
  for_each_set_bit(mask, tested.size(), [&](std::size_t row) { passing.push_back(output[row]); });
  return passing;
}

std::vector<NamedArgument> options(const char* codec, std::size_t row_group_rows) {
  return {{"compression", Value::varchar(codec)},
          {"row_group_size", Value::bigint(static_cast<std::int64_t>(row_group_rows))}};
}

TEST(ParquetWriter, KeepsEveryValueAndItsStatisticsHideNoRow) {
  constexpr const char* kCodecs[] = {"snappy", "zstd", "none", "lz4", "snappy", "gzip", "brotli"};
  MemoryPool memory;
  Random random(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  for (std::size_t trial = 0; trial < 5 * kTypes.size(); ++trial) {
    const std::size_t row_count = 1 + random() % (trial % 5 == 0 ? 40'000 : trial % 5 == 1 ? 20 : 3000);
    const Type& type = kTypes[trial % kTypes.size()];
    const TestTable table{{{"a", type}}, {random_column(type, row_count, random)}};
    const std::vector<Value>& values = table.columns[0];
    SCOPED_TRACE(fmt::format("trial {} of {} rows of {}", trial, row_count, type.name()));
    const auto file = std::make_shared<CountingFile>(
        parquet_bytes(table, options(kCodecs[trial % 7], 1 + row_count / (1 + random() % 2)), memory), trial % 2 == 0);
    const auto source = open_bytes(file, memory);
    ASSERT_EQ(source->schema()[0].type, type);
    for (const ColumnFilter& filter :
         {ColumnFilter(IsNull{}), ColumnFilter(IsNull{true}), random_filter(values, random),
          random_filter(values, random), random_filter(values, random)}) {
      ASSERT_TRUE(read_filtered(*source, 0, filter, 0, true, memory).values ==
                  passing_values(values, filter, values, memory))
          << "filter of kind " << filter.index();
    }
  }
  EXPECT_EQ(memory.used_bytes(), 0U);
}

parquet::Statistics statistics_of(const parquet::ParquetFile& file) {
  return file.metadata.row_groups[0].chunks[0].statistics;
}

parquet::ParquetFile footer_of(std::vector<Value> values, MemoryPool& memory) {
  const TestTable table{{{"a", values[0].type()}}, {values}};
  return parquet::read_footer(std::make_shared<CountingFile>(parquet_bytes(table, {}, memory)), false);
}

TEST(ParquetWriter, StatesBoundsAsTheFormatPrescribes) {
  MemoryPool memory;
  const auto number = [](double value) { return Value::floating(TypeId::kDouble, value); };
  const parquet::ParquetFile zeros = footer_of({number(0)}, memory);
  EXPECT_EQ(statistics_of(zeros).min, std::string_view("\0\0\0\0\0\0\0\x80", 8));
  EXPECT_EQ(statistics_of(zeros).max, std::string(8, '\0'));

  const parquet::ParquetFile with_nan = footer_of({number(1), number(NAN)}, memory);
  EXPECT_EQ(statistics_of(with_nan).max, std::nullopt);
  EXPECT_EQ(statistics_of(with_nan).nan_count, 1);
  EXPECT_EQ(with_nan.metadata.row_groups[0].chunks[0].column_index.offset, 0U);

  const parquet::ParquetFile text = footer_of({Value::varchar(std::string(63, 'a') + "éé")}, memory);
  EXPECT_EQ(statistics_of(text).min, std::string(63, 'a'));
  EXPECT_EQ(statistics_of(text).max, std::string(62, 'a') + "b");
  const parquet::ParquetFile blob = footer_of({Value::blob(std::string(70, '\xff'))}, memory);
  EXPECT_EQ(statistics_of(blob).max, std::string(70, '\xff'));
}

// Two row groups of four pages: ascending ids, scattered keys, a few words, and text.
class ParquetSkipping : public testing::Test {
 protected:
  static constexpr std::int64_t kRows = 2 * 4 * 16'384;

  static std::int64_t key_of(std::int64_t id) { return id * 2'654'435'761 % 1'000'000'007 * 2; }

  std::shared_ptr<const TableSource> open(bool remote) {
    static const std::string bytes = [&] {
      TestTable table{
          {{"id", TypeId::kBigInt}, {"key", TypeId::kBigInt}, {"word", TypeId::kVarchar}, {"note", TypeId::kVarchar}},
          {{}, {}, {}, {}}};
      for (std::int64_t id = 0; id < kRows; ++id) {
        table.columns[0].push_back(Value::bigint(id));
        table.columns[1].push_back(Value::bigint(key_of(id)));
        table.columns[2].push_back(Value::varchar(id == 7 ? "m" : id % 2 == 0 ? "a" : "z"));
        table.columns[3].push_back(Value::varchar(fmt::format("note {}", key_of(id))));
      }
      return parquet_bytes(table, options("snappy", kRows / 2), memory_);
    }();
    file_ = std::make_shared<CountingFile>(bytes, remote);
    auto source = open_bytes(file_, memory_);
    EXPECT_EQ(std::exchange(file_->round_trips, 0), 2U);
    file_->bytes_read = 0;
    return source;
  }

  // Returns the run that skips, which must give the rows of the one that does not.
  FilteredRows compare_runs(std::size_t tested, const ColumnFilter& filter, std::size_t row_count) {
    const FilteredRows all = read_filtered(*open(false), tested, filter, 3, false, memory_);
    FilteredRows skipping = read_filtered(*open(false), tested, filter, 3, true, memory_);
    EXPECT_EQ(all.morsels_opened, 2U);
    EXPECT_EQ(all.values.size(), row_count);
    EXPECT_TRUE(skipping.values == all.values);
    return skipping;
  }

  MemoryPool memory_;
  std::shared_ptr<CountingFile> file_;
};

TEST_F(ParquetSkipping, ReadsOnlyThePagesThatTheIndexAdmits) {
  const FilteredRows rows = compare_runs(0, IntegerRange{20'000, 20'099}, 100);
  EXPECT_EQ(rows.morsels_opened, 1U);
  EXPECT_LT(rows.bytes.read, rows.bytes.total / 7);
  EXPECT_LT(file_->bytes_read, rows.bytes.total / 6);
}

TEST_F(ParquetSkipping, AsksBloomFiltersAndDictionaries) {
  EXPECT_EQ(compare_runs(1, IntegerRange{key_of(70'000), key_of(70'000)}, 1).morsels_opened, 1U);
  EXPECT_EQ(compare_runs(1, IntegerRange{key_of(70'000) + 1, key_of(70'000) + 1}, 0).bytes.read, 0U);
  const std::uint64_t join_keys[] = {0b10101, 0};
  EXPECT_EQ(compare_runs(1, KeyBitmap{{key_of(9), key_of(9) + 4}, join_keys}, 1).morsels_opened, 1U);
  const FilteredRows by_word = compare_runs(2, TextSet{{"m"}}, 1);
  EXPECT_EQ(by_word.morsels_opened, 1U);
  EXPECT_LT(by_word.bytes.read, by_word.bytes.total / 7);  // Of the notes, only the survivor's page.
}

TEST_F(ParquetSkipping, FetchesARemoteFileInFewRoundTrips) {
  const FilteredRows range = read_filtered(*open(true), 0, IntegerRange{65'000, 66'000}, 3, true, memory_);
  EXPECT_EQ(range.values.size(), 1001U);
  EXPECT_EQ(file_->round_trips, 1U + 2);
  EXPECT_LT(file_->bytes_read, range.bytes.total * 3 / 10);

  EXPECT_EQ(read_filtered(*open(true), 1, IntegerRange{key_of(5), key_of(5)}, 0, true, memory_).values.size(), 1U);
  EXPECT_EQ(file_->round_trips, 1U + 1);

  const FilteredRows all = read_filtered(*open(true), 0, IsNull{true}, 2, false, memory_);
  EXPECT_EQ(file_->round_trips, 2U);
  EXPECT_EQ(file_->bytes_read, all.bytes.total);
}

// The long notes come first or last, so that a share of the page holds too few rows or more than enough.
TEST(ParquetWriter, ReadsALargePageOnlyUpToItsLastSurvivor) {
  MemoryPool memory;
  for (const bool long_first : {false, true}) {
    Random random(3);
    TestTable table{{{"id", TypeId::kBigInt}, {"note", TypeId::kVarchar}}, {{}, {}}};
    for (std::int64_t id = 0; id < 16'000; ++id) {
      table.columns[0].push_back(Value::bigint(id));
      table.columns[1].push_back(
          Value::varchar((id < 4000) == long_first ? fmt::format("some number {}", random()) : std::to_string(id)));
    }
    const auto source = open_bytes(std::make_shared<CountingFile>(parquet_bytes(table, {}, memory)), memory);
    const FilteredRows one = read_filtered(*source, 0, IntegerRange{3000, 3000}, 1, true, memory);
    EXPECT_EQ(one.values, std::vector{table.columns[1][3000]});
    EXPECT_EQ(one.bytes.read < one.bytes.total / 2, !long_first);
    std::uint64_t ids[mask_words(16'000)] = {};
    for (const std::size_t id : {5, 15'000}) set_bit(ids, id);
    EXPECT_EQ(read_filtered(*source, 0, KeyBitmap{{0, 15'999}, ids}, 1, true, memory).values,
              (std::vector{table.columns[1][5], table.columns[1][15'000]}));
  }
}

TEST(ParquetWriter, ReadingALargerFileTakesNoMoreMemory) {
  MemoryPool memory;
  const auto peak_bytes = [&](std::int64_t row_count) {
    TestTable table{{{"note", TypeId::kVarchar}}, {{}}};
    for (std::int64_t i = 0; i < row_count; ++i)
      table.columns[0].push_back(Value::varchar(fmt::format("note {:09}", i)));
    const auto source =
        open_bytes(std::make_shared<CountingFile>(parquet_bytes(table, options("none", 5000), memory)), memory);
    const auto scan = scan_all(*source, memory);
    const auto reader = scan->make_reader();
    std::size_t peak = 0;
    for (std::size_t morsel = 0; morsel < scan->morsel_count(); ++morsel) {
      visit_morsel(*reader, morsel, 1, memory, [&](auto...) { peak = std::max(peak, memory.used_bytes()); });
    }
    return peak;
  };
  EXPECT_LE(peak_bytes(100'000), peak_bytes(10'000));
}

TEST(ParquetWriter, AValueOutsideTheStatisticsIsAnError) {
  MemoryPool memory;
  std::string bytes =
      parquet_bytes({{{"a", TypeId::kBigInt}}, {{Value::bigint(0x41424344)}}}, options("none", 9), memory);
  bytes[bytes.find("DCBA")] = 'E';
  EXPECT_PRED_FORMAT2(IsSubstring, "outside the bounds that the file's statistics state", failure_of([&] {
                        read_as_text(*open_bytes(std::make_shared<CountingFile>(bytes), memory), memory);
                      }));
  const auto source = open_parquet_file(
      {std::make_shared<CountingFile>(bytes), {{"ignore_statistics", Value::boolean(true)}}, local_context(memory)});
  EXPECT_EQ(read_as_text(*source, memory)[0], TextColumn{std::to_string(0x41424345)});
}

// The file, as if another program had written it.
std::shared_ptr<const File> signed_by(std::string_view writer, std::string bytes) {
  const std::size_t at = bytes.rfind("tiercel version") - 1;
  const auto old_size = static_cast<std::size_t>(bytes[at]);
  bytes.replace(at, 1 + old_size, static_cast<char>(writer.size()) + std::string(writer));
  char* const stated = &bytes[bytes.size() - 8];
  const auto footer_size = static_cast<std::uint32_t>(parquet::load<std::uint32_t>(stated) + writer.size() - old_size);
  std::memcpy(stated, &footer_size, sizeof(footer_size));
  return std::make_shared<CountingFile>(std::move(bytes));
}

TEST(ParquetWriter, BoundsThatAWriterIsKnownToGetWrongAreNotUsed) {
  struct Case {
    std::string_view writer;
    Type type;
    std::size_t row_count;  // With many, there is a dictionary.
    bool is_believed;
  };
  const Type wide = Type::decimal(30, 2);
  const Case cases[] = {{"Arrow2 - Native Rust implementation of Arrow", TypeId::kBigInt, 1, false},
                        {"Polars", TypeId::kUBigInt, 1, false},
                        {"Polars", TypeId::kUInteger, 1, false},
                        {"Polars", TypeId::kBigInt, 1, true},
                        {"Polars (python) version 1.40.0 (build 0)", wide, 1, false},
                        {"Polars (python) version 2.10.0 (build 0)", wide, 1, true},
                        {"fastparquet-python version 2024.5.0 (build 0)", TypeId::kBigInt, 1000, false},
                        {"fastparquet-python version 2024.5.0 (build 0)", TypeId::kBigInt, 1, true},
                        {"parquet-cpp version 1.5.1-SNAPSHOT", wide, 1, false},
                        {"parquet-cpp-arrow version 3.0.0", wide, 1, false},
                        {"parquet-cpp-arrow version 14.0.2", wide, 1, true}};
  constexpr Int128 kStated = 0x41424344;
  MemoryPool memory;
  for (const auto& [writer, type, row_count, is_believed] : cases) {
    TestTable table{{{"a", type}}, {{}}};
    for (std::size_t row = 0; row < row_count; ++row)
      table.columns[0].push_back(Value::integral(type, row % 2 == 0 ? kStated : 7));
    std::string bytes = parquet_bytes(table, options("none", 1000), memory);
    bytes[type == wide ? bytes.find("ABCD") + 3 : bytes.find("DCBA")] = 'E';
    const auto source = open_bytes(signed_by(writer, bytes), memory);
    EXPECT_EQ(read_filtered(*source, 0, IntegerRange{kStated + 1, kStated + 999}, 0, true, memory).values.size(),
              is_believed ? 0 : (row_count + 1) / 2)
        << writer << " " << type.name();
  }
}

TEST(ParquetWriter, CountsOfNullsThatMayBeWrongAreNotUsed) {
  MemoryPool memory;
  const std::string bytes = parquet_bytes({{{"a", TypeId::kVarchar}}, {{Value::varchar("x")}}}, {}, memory);
  for (const auto& [writer, is_believed] : {std::pair("Arrow2", false),
                                            {"parquet-mr", false},
                                            {"parquet-mr version 1.8.1 (build 4aba4da)", false},
                                            {"parquet-mr version 1.13.1 (build db41831)", true},
                                            {"parquet-cpp-arrow version 5.0.0", false},
                                            {"parquet-cpp-arrow version 6.0.0", true},
                                            {"unknown version ", true}}) {
    EXPECT_NE(open_bytes(signed_by(writer, bytes), memory)->statistics(0).facts.nullable, is_believed) << writer;
  }
  const parquet::ColumnType column{.type = TypeId::kVarchar, .trusts_null_count = true};
  const IsNull not_null{.negated = true};
  EXPECT_EQ(parquet::StatedBounds(column, {.null_count = 2}, 2).judge(not_null), ZoneVerdict::kNoRow);
  EXPECT_EQ(parquet::StatedBounds(column, {.min = "x", .max = "x", .null_count = 2}, 2).judge(not_null),
            ZoneVerdict::kSomeRows);
}

// Half of the damage goes to the end of the file, where the indexes, the Bloom filters and the footer are.
TEST(ParquetWriter, DamageToItsFilesGivesAnErrorThatNamesTheFile) {
  MemoryPool memory;
  memory.set_limit_bytes(256 << 20);
  Random random(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  int failure_count = 0;
  for (const Type& type : kTypes) {
    const TestTable table{{{"a", type}}, {random_column(type, random() % 4 == 0 ? 17'000 : 1100, random)}};
    const std::string intact = parquet_bytes(table, options(random() % 2 == 0 ? "none" : "snappy", 20'000), memory);
    for (int trial = 0; trial < 60; ++trial) {
      const std::size_t kept = trial % 2 == 0 ? 0 : intact.size() - std::min<std::size_t>(intact.size(), 400);
      const auto file =
          std::make_shared<CountingFile>(intact.substr(0, kept) + damage(intact.substr(kept), random), trial % 3 == 0);
      try {
        const auto source = open_bytes(file, memory);
        if (source->schema()[0].type == type)
          read_filtered(*source, 0, random_filter(table.columns[0], random), 0, true, memory);
      } catch (const Error& error) {
        ++failure_count;
        ASSERT_NE(error.code(), ErrorCode::kInternal) << error.message();
        ASSERT_PRED_FORMAT2(IsSubstring, file->path(), error.message());
      }
    }
  }
  EXPECT_GT(failure_count, 300);
  EXPECT_EQ(memory.used_bytes(), 0U);
}

}  // namespace
}  // namespace tiercel
