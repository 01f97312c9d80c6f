// Every encoding against plain loops over the values that it was given.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "column_shapes.h"
#include "common/simd.h"
#include "test_tables.h"
#include "types/text_filter.h"
#include "types/vector_hash.h"
#include "types/zone_map.h"

namespace tiercel::test {
namespace {

using shapes::kShapes, shapes::real, shapes::Shape;

bool matches_like(const TextPattern& pattern, std::string_view text) {
  if (!text.starts_with(pattern.prefix)) return false;
  text.remove_prefix(pattern.prefix.size());
  for (const std::string& middle : pattern.middles) {
    if (text.find(middle) == std::string_view::npos) return false;
    text.remove_prefix(text.find(middle) + middle.size());
  }
  return text.ends_with(pattern.suffix);
}

// Filters drawn from a column's values, each with the rows that a plain loop says pass it.
class Filters {
 public:
  struct Case {
    ColumnFilter filter;
    std::vector<std::uint64_t> expected;
  };

  Filters(const Column& column, const Dictionary* dictionary, Random& random, Arena& arena)
      : column_(column), dictionary_(dictionary), random_(random), arena_(arena) {
    add_case(IsNull{false}, [](const Value& value) { return value.is_null(); });
    add_case(IsNull{true}, [](const Value& value) { return !value.is_null(); });
    if (std::ranges::all_of(column, &Value::is_null)) return;
    add_bloom();
    const Type type = column[0].type();
    if (type.is_integral()) add_integer_filters();
    if (type.is_floating()) add_float_filters();
    if (type.is_string()) add_text_filters();
  }

  const std::deque<Case>& cases() const { return cases_; }

 private:
  const Value& pick() {
    const Value* value = nullptr;
    while (value == nullptr || value->is_null()) value = &column_[random_.below(column_.size())];
    return *value;
  }

  void add_case(ColumnFilter filter, const std::function<bool(const Value&)>& passes) {
    Case& added = cases_.emplace_back(Case{std::move(filter), std::vector<std::uint64_t>(mask_words(column_.size()))});
    for (std::size_t row = 0; row < column_.size(); ++row) {
      if (passes(column_[row])) set_bit(added.expected.data(), row);
    }
  }

  void add(const ColumnFilter& filter, const std::function<bool(const Value&)>& passes) {
    add_case(filter, [&](const Value& value) { return !value.is_null() && passes(value); });
    if (dictionary_) cases_.push_back({filter_on_codes(filter, *dictionary_, arena_), cases_.back().expected});
  }

  void add_bloom() {
    auto* hashes = arena_.allocate<std::uint64_t>(column_.size());
    hash_vector(to_vector(column_[0].type(), column_, arena_), column_.size(), hashes, arena_);
    auto* words = arena_.allocate_zeroed<std::uint64_t>(16);
    KeyBloom bloom = {words, 60};
    for (int i = 0; i < 100; ++i) {
      const std::uint64_t hash = hashes[&pick() - column_.data()];
      words[bloom.word_of(hash)] |= KeyBloom::bits_of(hash);
    }
    add(bloom, [&](const Value& value) { return bloom.may_contain(hashes[&value - column_.data()]); });
  }

  void add_integer_filters() {
    const Int128 a = pick().as_integral();
    const Int128 b = pick().as_integral();
    const IntegerRange ranges[] = {{std::min(a, b), std::max(a, b)}, {a, a}, {kInt128Min, a - 1}, {b + 1, kInt128Max}};
    for (const IntegerRange& range : ranges)
      add(range, [&](const Value& v) { return range.contains(v.as_integral()); });
    for (const std::size_t bit_count : {70, 513, 200'000}) {
      auto* words = arena_.allocate<std::uint64_t>(mask_words(bit_count));
      for (std::size_t i = 0; i < mask_words(bit_count); ++i) {
        words[i] = i / 200 % 3 == 1 ? 0 : i / 200 % 3 == 2 ? ~std::uint64_t{0} : random_.next();
      }
      const Int128 min = pick().as_integral() - random_.below(bit_count);
      const KeyBitmap bitmap = {{min, min + bit_count - 1}, words};
      add(bitmap, [&](const Value& value) {
        return bitmap.range.contains(value.as_integral()) &&
               test_bit(words, static_cast<std::size_t>(value.as_integral() - min));
      });
    }
  }

  void add_float_filters() {
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    const double a = pick().as_floating();
    const FloatRange ranges[] = {{a, a},   {a, kNan}, {kNan, kNan}, {-0.0, a}, {std::nextafter(a, 1e9), 1e300},
                                 {kNan, a}};
    for (const FloatRange& range : ranges) {
      add(range, [&](const Value& value) {
        return compare(real(range.min), real(value.as_floating())) <= 0 &&
               compare(real(value.as_floating()), real(range.max)) <= 0;
      });
    }
  }

  void add_text_filters() {
    const std::string first = pick().as_string();
    const std::string second = pick().as_string();
    const auto& [low, high] = std::minmax(first, second);
    add(TextRange{low, high}, [&](const Value& v) { return v.as_string() >= low && v.as_string() < high; });
    add(TextRange{high + '\0', std::nullopt}, [&](const Value& v) { return v.as_string() > high; });
    add(TextSet{{low, high + "?"}, false}, [&](const Value& v) { return v.as_string() == low; });
    add(TextSet{{high}, true}, [&](const Value& v) { return v.as_string() != high; });
    for (const std::string& like : {std::string("%ab%slow fox%"), std::string("ab%"), std::string("a%b%1"),
                                    std::string("%b%"), "%" + low + "%"}) {
      const TextMatch match = {*TextPattern::from_like(like), random_.below(2) == 0};
      add(match, [&](const Value& v) { return matches_like(match.pattern, v.as_string()) != match.negated; });
    }
  }

  const Column& column_;
  const Dictionary* dictionary_;
  Random& random_;
  Arena& arena_;
  std::deque<Case> cases_;
};

// About one row in 2^sparseness, with runs of full and of empty words.
std::vector<std::uint64_t> random_mask(std::size_t row_count, int sparseness, Random& random) {
  std::vector<std::uint64_t> mask(mask_words(row_count) + kSimdPadding);
  fill_mask(mask.data(), row_count);
  for (std::size_t word = 0; word < mask_words(row_count) && sparseness != 0; ++word) {
    if (sparseness == 1 && word / 40 % 4 == 1) continue;
    for (int i = 0; i < sparseness; ++i) mask[word] &= word / 40 % 4 == 3 ? 0 : random.next();
  }
  return mask;
}

class SegmentTest : public testing::TestWithParam<Shape> {
 protected:
  ~SegmentTest() override { set_simd_level(supported_simd_levels().back()); }

  void check(std::size_t row_count, bool with_nulls) {
    SCOPED_TRACE(testing::Message() << row_count << " rows, NULLs: " << with_nulls);
    const Column column = generate(GetParam(), row_count, with_nulls, random_);
    const auto table = to_table(column[0].type(), column, memory_)->source();
    Arena arena(memory_);
    const Filters filters(column, table->statistics(0).facts.dictionary.get(), random_, arena);
    for (const SimdLevel level : supported_simd_levels()) {
      SCOPED_TRACE(simd_level_name(level));
      set_simd_level(level);
      ASSERT_TRUE(read_all(*table, memory_) == column);
      for_each_morsel(*table, 1 + random_.below(2), memory_,
                      [&](auto& reader, auto morsel, auto first_row, auto count) {
                        for (const int sparseness : {0, 1, 3, 9}) {
                          const std::vector<std::uint64_t> mask = random_mask(count, sparseness, random_);
                          check_read(reader, std::span(column).subspan(first_row, count), mask.data());
                          for (const Filters::Case& filter : filters.cases())
                            check_filter(reader, morsel, first_row, count, mask, filter);
                        }
                      });
    }
  }

  // A selection that crosses blocks, as a range, a mask or a list.
  void check_read(MorselReader& reader, std::span<const Value> values, const std::uint64_t* mask) {
    Arena arena(memory_);
    const std::size_t first = random_.below(mask_words(values.size())) * 64;
    RowSelection selection = {0, static_cast<RowIndex>(first), 0, nullptr, mask + first / 64};
    while (first + selection.extent < values.size() && selection.count + 64 <= kBatchRows / 8) {
      selection.extent = std::min(selection.extent + 64, values.size() - first);
      selection.count = count_set_bits(selection.mask, selection.extent);
    }
    if (selection.count == 0) return;
    const RowIndex* rows = selected_rows(selection, arena);
    if (random_.below(2) == 0) selection.rows = rows;
    const Vector vector = reader.read(0, selection, arena);
    for (std::size_t i = 0; i < selection.count; ++i) {
      ASSERT_TRUE(value_at(vector, values[0].type(), i) == values[rows[i]]) << "row " << rows[i];
    }
  }

  void check_filter(MorselReader& reader, std::size_t morsel, std::size_t first_row, std::size_t row_count,
                    const std::vector<std::uint64_t>& before, const Filters::Case& filter) {
    Arena arena(memory_);
    const std::uint64_t* expected = filter.expected.data() + first_row / 64;
    const std::size_t passing = count_set_bits(expected, row_count);
    const ZoneVerdict verdict = reader.judge(morsel, 0, filter.filter);
    ASSERT_TRUE(verdict != ZoneVerdict::kNoRow || passing == 0) << "filter kind " << filter.filter.index();
    ASSERT_TRUE(verdict != ZoneVerdict::kEveryRow || passing == row_count) << "filter kind " << filter.filter.index();

    std::vector<std::uint64_t> wanted = before;
    intersect_mask(wanted.data(), expected, row_count);
    std::vector<std::uint64_t> on_stored = before;
    reader.filter(0, filter.filter, on_stored.data(), row_count, arena);
    ASSERT_TRUE(on_stored == wanted) << "filter kind " << filter.filter.index();
    std::vector<std::uint64_t> on_vectors = before;
    reader.MorselReader::filter(0, filter.filter, on_vectors.data(), row_count, arena);
    ASSERT_TRUE(on_vectors == wanted) << "filter kind " << filter.filter.index();
  }

  MemoryPool memory_;
  Random random_{1};
};

TEST_P(SegmentTest, ReadsAndFiltersAtTheEdgesOfWordsAndBlocks) {
  for (const std::size_t row_count : {1, 63, 64, 65, 2047, 2048, 2049}) check(row_count, random_.below(2) == 0);
  check(7000, false);
  check(7000, true);
}

TEST_P(SegmentTest, ReadsAndFiltersAcrossRowGroups) {
  check(kRowGroupRows + 65, GetParam().encoding == Encoding::kPlainText);
}

TEST_P(SegmentTest, ChoosesACompactEncoding) {
  const Column column = generate(GetParam(), kRowGroupRows, false, random_);
  const SegmentPtr segment = to_row_group(column[0].type(), column, memory_)->columns[0].segment->pin();
  EXPECT_EQ(segment->header().encoding, GetParam().encoding);
  EXPECT_LE(static_cast<double>(segment->bytes().size()) / kRowGroupRows, GetParam().max_bytes_per_row);
}

INSTANTIATE_TEST_SUITE_P(Shapes, SegmentTest, testing::ValuesIn(kShapes),
                         [](const auto& info) { return info.param.name; });

TEST(ZoneMap, BoundsAPrefixThatEndsInTheGreatestByte) {
  EXPECT_EQ(prefix_range("ab").limit, "ac");
  EXPECT_EQ(prefix_range("a\xff").limit, "b");
  EXPECT_FALSE(prefix_range("\xff\xff").limit);
  EXPECT_FALSE(prefix_range("").limit);
}

TEST(ZoneMap, SkipsBoundsThatFallInAGapOfABitmap) {
  const std::uint64_t words[] = {0b111, 0, std::uint64_t{1} << 63};
  const KeyBitmap bitmap = {{100, 291}, words};
  EXPECT_EQ(judge_integers(bitmap, {103, 290}, kBlockRows), ZoneVerdict::kNoRow);
  EXPECT_EQ(judge_integers(bitmap, {103, 291}, kBlockRows), ZoneVerdict::kSomeRows);
  EXPECT_EQ(judge_integers(bitmap, {100, 102}, kBlockRows), ZoneVerdict::kEveryRow);
  EXPECT_EQ(judge_integers(bitmap, {99, 102}, kBlockRows), ZoneVerdict::kSomeRows);
}

}  // namespace
}  // namespace tiercel::test
