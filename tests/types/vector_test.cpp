// Each kernel over masks and vectors, against a plain loop.
#include "tests/types/random_vectors.h"
#include "types/mask_bits.h"
#include "types/vector_hash.h"

namespace tiercel::test {
namespace {

constexpr std::size_t kDensitiesPerMille[] = {0, 2, 30, 100, 500, 990, 1000};

std::vector<RowIndex> set_rows(const std::uint64_t* words, std::size_t row_count) {
  std::vector<RowIndex> rows;
  for (RowIndex row = 0; row < row_count; ++row) {
    if (test_bit(words, row)) rows.push_back(row);
  }
  return rows;
}

std::vector<Value> pick(const std::vector<Value>& values, const std::vector<RowIndex>& rows) {
  std::vector<Value> picked;
  picked.reserve(rows.size());
  for (const RowIndex row : rows) picked.push_back(values[row]);
  return picked;
}

template <typename Check>
void for_each_vector(RandomVectors& random, Check check) {
  for (const Lane lane : kAllLanes) {
    for (const VectorForm form : kAllForms) {
      for (const std::size_t row_count : kEdgeRowCounts) {
        SCOPED_TRACE(testing::Message() << "lane " << int(lane) << ", form " << int(form) << ", rows " << row_count);
        const Vector vector = random.vector(lane, form, row_count);
        check(vector, values_of(vector, row_count));
      }
    }
  }
}

TIERCEL_AT_EVERY_SIMD_LEVEL(Masks);

TEST_P(Masks, ListAndCountTheirRows) {
  for (const std::size_t row_count : {0, 1, 63, 64, 65, 2048, 4095, 4096, 4097, 20'000}) {
    for (const std::size_t density : kDensitiesPerMille) {
      const std::uint64_t* words = random_.bitmap(row_count, density);
      std::vector<RowIndex> expected = set_rows(words, row_count);
      for (RowIndex& row : expected) row += 1000;
      ASSERT_EQ(count_set_bits(words, row_count), expected.size());
      std::vector<RowIndex> rows(expected.size() + kSimdPadding / sizeof(RowIndex) + 1, 7);
      const std::size_t count = mask_to_rows(words, row_count, 1000, rows.data());
      EXPECT_EQ(rows.back(), 7U) << "wrote past the padding";
      rows.resize(count);
      ASSERT_EQ(rows, expected);
    }
  }
}

TEST_P(Masks, SurviveATripThroughBytes) {
  for (const std::size_t row_count : kEdgeRowCounts) {
    const std::uint64_t* mask = random_.mask(row_count, 400);
    auto* bytes = arena_.allocate<std::int8_t>(row_count);
    mask_to_bytes(mask, row_count, bytes);
    for (std::size_t row = 0; row < row_count; ++row) ASSERT_EQ(bytes[row], test_bit(mask, row) ? 1 : 0);
    std::fill_n(bytes + row_count, kSimdPadding, -1);
    auto* again = arena_.allocate<std::uint64_t>(mask_words(row_count));
    bytes_to_mask(bytes, row_count, again);
    ASSERT_TRUE(std::equal(mask, mask + mask_words(row_count), again));
  }
}

TEST_P(Masks, FillAndIntersect) {
  for (const std::size_t row_count : kEdgeRowCounts) {
    const std::uint64_t* validity = random_.bitmap(row_count, 500);
    std::uint64_t* mask = random_.bitmap(row_count, 500);
    fill_mask(mask, row_count);
    intersect_mask(mask, nullptr, row_count);
    ASSERT_EQ(count_set_bits(mask, mask_words(row_count) * 64), row_count);
    intersect_mask(mask, validity, row_count);
    ASSERT_EQ(set_rows(mask, mask_words(row_count) * 64), set_rows(validity, row_count));
  }
}

TEST_P(Masks, CopyingBitsLeavesTheOthersAlone) {
  for (int round = 0; round < 300; ++round) {
    const std::uint64_t* source = random_.bitmap(512, 500);
    std::uint64_t* destination = random_.bitmap(512, 500);
    const std::vector<std::uint64_t> before(destination, destination + 8);
    const std::size_t from = random_.below(256), to = random_.below(256), count = random_.below(257);
    copy_bits(source, from, count, destination, to);
    for (std::size_t bit = 0; bit < 512; ++bit) {
      const bool copied = bit >= to && bit < to + count;
      ASSERT_EQ(test_bit(destination, bit), copied ? test_bit(source, bit - to + from) : test_bit(before.data(), bit));
    }
  }
}

TIERCEL_AT_EVERY_SIMD_LEVEL(Vectors);

TEST_P(Vectors, FlattenAndWiden) {
  for_each_vector(random_, [&](const Vector& vector, const std::vector<Value>& values) {
    const Vector flat = flatten(vector, values.size(), arena_);
    ASSERT_TRUE(flat.is_flat() && flat.lane == vector.value_lane());
    ASSERT_TRUE(values_of(flat, values.size()) == values);
    for (const Lane lane : kAllLanes) {
      if (lane <= flat.lane || !is_integer_lane(lane)) continue;
      const Vector wide = to_lane(vector, values.size(), lane, arena_);
      ASSERT_TRUE(wide.lane == lane && values_of(wide, values.size()) == values);
      ASSERT_TRUE(values_of(to_lane(wide, values.size(), flat.lane, arena_), values.size()) == values);
    }
  });
}

TEST_P(Vectors, CompressAndFilter) {
  for_each_vector(random_, [&](const Vector& vector, const std::vector<Value>& values) {
    for (const std::size_t density : {0, 30, 500, 990, 1000}) {
      const std::uint64_t* mask = random_.mask(values.size(), density);
      const std::vector<Value> expected = pick(values, set_rows(mask, values.size()));
      const Vector compressed = compress(vector, mask, values.size(), expected.size(), arena_);
      ASSERT_TRUE(compressed.form == vector.form && values_of(compressed, expected.size()) == expected);
      Batch batch = {{vector}, values.size()};
      filter_batch(batch, mask, arena_);
      ASSERT_TRUE(values_of(batch.columns[0], batch.row_count) == expected);
    }
  });
}

TEST_P(Vectors, GatherAndSlice) {
  for_each_vector(random_, [&](const Vector& vector, const std::vector<Value>& values) {
    std::vector<RowIndex> rows(random_.below(2 * values.size() + 1));
    for (RowIndex& row : rows) row = static_cast<RowIndex>(random_.below(values.size()));
    ASSERT_TRUE(values_of(gather(vector, rows.data(), rows.size(), arena_), rows.size()) == pick(values, rows));
    for (const std::size_t first : {values.size() / 3, values.size() / 64 * 64}) {
      const std::size_t count = values.size() - first;
      ASSERT_TRUE(
          std::ranges::equal(values_of(slice(vector, first, count, arena_), count), std::span(values).last(count)));
    }
  });
}

TEST_P(Vectors, CopiesOutliveTheirSource) {
  for (const Lane lane : kAllLanes) {
    for (const VectorForm form : kAllForms) {
      std::vector<Value> values;
      Vector copy;
      {
        MemoryPool short_lived_pool;
        RandomVectors random(random_.below(1000), short_lived_pool);
        const Vector vector = random.vector(lane, form, 300);
        values = values_of(vector, 300);
        copy = copy_vector(vector, 300, arena_);
      }
      ASSERT_TRUE(copy.stable && values_of(copy, 300) == values);
    }
  }
}

TEST_P(Vectors, CopyingSkipsTheTextUnderNulls) {
  constexpr std::size_t kRows = 64;
  const std::string text(std::size_t{1} << 20, 'x');
  auto* strings = arena_.allocate<StringRef>(kRows);
  std::fill_n(strings, kRows, copy_string(text, arena_));
  auto* validity = arena_.allocate<std::uint64_t>(1);
  *validity = 1;
  Arena target(arena_.pool());
  EXPECT_EQ(copy_vector(flat_vector(strings, validity), kRows, target).values<StringRef>()[0].view(), text);
  EXPECT_LT(target.reserved_bytes(), 2 * text.size());
}

TEST_P(Vectors, ConcatenatePiecesOfAnyForm) {
  for (const Lane lane : kAllLanes) {
    std::vector<VectorPiece> pieces;
    std::vector<Value> expected;
    for (int i = 0; i < 40; ++i) {
      const Lane piece_lane =
          is_integer_lane(lane) ? kAllLanes[random_.below(static_cast<std::size_t>(lane) + 1)] : lane;
      const std::size_t row_count = random_.below(150);
      pieces.push_back({random_.vector(piece_lane, kAllForms[i % 3], row_count), row_count});
      std::ranges::move(values_of(pieces.back().vector, row_count), std::back_inserter(expected));
    }
    ASSERT_TRUE(values_of(concatenate(pieces, {.lane = lane}, arena_), expected.size()) == expected);
  }
}

TEST_P(Vectors, TextMapsIntoASortedDictionary) {
  for (const VectorForm form : kAllForms) {
    for (const std::size_t row_count : kEdgeRowCounts) {
      const Vector vector = random_.vector(Lane::kString, form, row_count);
      const std::vector<Value> values = values_of(vector, row_count);
      std::vector<StringRef> entries = {StringRef("other")};
      for (const Value& value : values) {
        if (!value.is_null()) entries.emplace_back(value.as_string());
      }
      std::sort(entries.begin(), entries.end());
      entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
      const Dictionary dictionary = {new_dictionary_id(), flat_vector(entries.data()), entries.size(), true};
      const ColumnLayout layout = {dictionary.code_lane(), &dictionary};
      const Vector coded = to_layout(vector, row_count, layout, arena_);
      ASSERT_TRUE(coded.dictionary == &dictionary && coded.lane == layout.lane &&
                  values_of(coded, row_count) == values);
      const IntegerRange all_codes = measure_range({.data = coded.data, .lane = coded.lane}, row_count);
      ASSERT_TRUE(all_codes.min >= 0 && all_codes.max < static_cast<Int128>(entries.size()));
      ASSERT_EQ(to_layout(coded, row_count, layout, arena_).data, coded.data);
    }
  }
}

TEST_P(Vectors, RangesLeaveOutNulls) {
  for (const Lane lane : std::span(kAllLanes).first(5)) {
    for (const std::size_t row_count : kEdgeRowCounts) {
      for (const std::size_t density : kDensitiesPerMille) {
        Vector vector = random_.vector(lane, VectorForm::kFlat, row_count);
        vector.validity = density == 1000 ? nullptr : random_.bitmap(row_count, density);
        IntegerRange expected = {kInt128Max, kInt128Min};
        for (const Value& value : values_of(vector, row_count)) {
          if (!value.is_null()) expected = expected.unite({value.as_integral(), value.as_integral()});
        }
        ASSERT_TRUE(measure_range(vector, row_count) == expected);
      }
    }
  }
}

TEST_P(Vectors, HashesDependOnValuesAlone) {
  for_each_vector(random_, [&](const Vector& vector, const std::vector<Value>& values) {
    auto* hashes = arena_.allocate<std::uint64_t>(values.size());
    auto* combined = arena_.allocate<std::uint64_t>(values.size());
    hash_vector(vector, values.size(), hashes, arena_);
    std::fill_n(combined, values.size(), 5);
    combine_hash_vector(vector, values.size(), combined, arena_);
    for (std::size_t row = 0; row < values.size(); ++row) {
      const Value& value = values[row];
      ASSERT_EQ(combined[row], core::combine_hashes(5, hashes[row]));
      if (value.is_null() || !value.type().is_floating()) {
        ASSERT_EQ(hashes[row], value.hash());
      }
      const std::size_t other = random_.below(values.size());
      ASSERT_EQ(hashes[row] == hashes[other], not_distinct(value, values[other]));
    }
  });
}

TEST_P(Vectors, KeepRowsThatAreNotDistinct) {
  for_each_vector(random_, [&](const Vector& a, const std::vector<Value>& a_values) {
    const std::size_t row_count = a_values.size();
    const Lane lane = is_integer_lane(a.value_lane()) ? kAllLanes[random_.below(5)] : a.value_lane();
    for (const Vector& b : {a, random_.vector(lane, kAllForms[random_.below(3)], row_count)}) {
      const std::vector<Value> b_values = values_of(b, row_count);
      std::uint64_t* mask = random_.mask(row_count, 900);
      std::vector<RowIndex> expected = set_rows(mask, row_count);
      std::erase_if(expected, [&](RowIndex row) { return !not_distinct(a_values[row], b_values[row]); });
      keep_not_distinct(a, b, row_count, mask, arena_);
      ASSERT_EQ(set_rows(mask, mask_words(row_count) * 64), expected);
    }
  });
}

TEST_P(Vectors, ConstantsHoldTheirValue) {
  for (const Lane lane : kAllLanes) {
    for (const Value& value : values_of(random_.vector(lane, VectorForm::kFlat, 50), 50)) {
      const Vector constant = constant_vector(value, arena_);
      ASSERT_TRUE(constant.is_constant() && constant.lane <= lane);
      ASSERT_TRUE(not_distinct(value_at(constant, value.type(), 9), value));
    }
  }
}

}  // namespace
}  // namespace tiercel::test
