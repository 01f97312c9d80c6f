// How alike two texts are. All of them compare characters, not bytes.
#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_map>

#include "common/error.h"
#include "common/interruption.h"
#include "functions/families.h"
#include "functions/row_adapter.h"
#include "functions/utf8.h"

namespace tiercel {
namespace {

using enum TypeId;
using std::int64_t;
using Characters = std::u32string_view;

// Calls measure(a, b) for each row. The decoded texts reuse their memory.
template <typename Measure>
Vector map_pairs(const Call& call, Measure measure) {
  std::u32string a;
  std::u32string b;
  return map_rows<std::string_view, std::string_view>(call, [&](std::string_view first, std::string_view second) {
    decode_characters(first, a);
    decode_characters(second, b);
    return measure(Characters(a), Characters(b));
  });
}

// The time is the product of the lengths.
void check_product(Characters a, Characters b, std::size_t limit) {
  if (UInt128{a.size()} * b.size() <= limit) return;
  throw Error(ErrorCode::kLimitExceeded, "texts of {} and {} characters are too long to compare", a.size(), b.size());
}

// Where each character stands in a band of up to 64, a bit for each place.
class BandPlaces {
 public:
  static constexpr std::size_t kSize = 64;

  void mark(Characters band) {
    for (std::size_t i = 0; i < band.size(); ++i) (*this)[band[i]] |= std::uint64_t{1} << i;
  }
  void clear(Characters band) {
    for (const char32_t c : band) (*this)[c] = 0;
  }
  std::uint64_t& operator[](char32_t c) { return c < near_.size() ? near_[c] : far_[c]; }

 private:
  std::array<std::uint64_t, 256> near_{};
  std::unordered_map<char32_t, std::uint64_t> far_;
};

// Myers's bit-parallel method: a column of the table is kept as the rows where it rises and where it falls, 64 rows at
// a time, and each band of rows hands the differences along its last row to the next.
class EditDistance {
 public:
  int64_t operator()(Characters a, Characters b) {
    check_product(a, b, std::size_t{1} << 33);
    steps_.assign(b.size(), 1);
    for (std::size_t first = 0; first < a.size(); first += BandPlaces::kSize)
      run_band(a.substr(first, BandPlaces::kSize), b);
    return std::accumulate(steps_.begin(), steps_.end(), static_cast<int64_t>(a.size()));
  }

 private:
  void run_band(Characters band, Characters b) {
    throw_if_interrupted();
    places_.mark(band);
    std::uint64_t rises = ~std::uint64_t{0};
    std::uint64_t falls = 0;
    const std::size_t last_row = band.size() - 1;
    for (std::size_t column = 0; column < b.size(); ++column) {
      const std::uint64_t step_up = steps_[column] > 0 ? 1 : 0;
      const std::uint64_t step_down = steps_[column] < 0 ? 1 : 0;
      const std::uint64_t matches = places_[b[column]] | falls | step_down;
      const std::uint64_t as_diagonal = (((matches & rises) + rises) ^ rises) | matches;
      const std::uint64_t up = falls | ~(as_diagonal | rises);
      const std::uint64_t down = rises & as_diagonal;
      steps_[column] = static_cast<std::int8_t>((up >> last_row & 1) - (down >> last_row & 1));
      const std::uint64_t up_above = up << 1 | step_up;
      rises = (down << 1 | step_down) | ~(as_diagonal | up_above);
      falls = up_above & as_diagonal;
    }
    places_.clear(band);
  }

  BandPlaces places_;
  std::vector<std::int8_t> steps_;
};

// Lowrance and Wagner's table, in which swapped characters may have others between them.
int64_t damerau_levenshtein(Characters a, Characters b) {
  check_product(a, b, std::size_t{1} << 24);
  const std::size_t width = b.size() + 1;
  std::vector<std::size_t> table((a.size() + 1) * width);
  std::iota(table.begin(), table.begin() + static_cast<std::ptrdiff_t>(width), 0);
  std::vector<std::size_t> last_row_with(width);  // The character of each column.
  for (std::size_t row = 1; row <= a.size(); ++row) {
    throw_if_interrupted();
    std::size_t* const here = &table[row * width];
    const std::size_t* const above = here - width;
    here[0] = row;
    for (std::size_t column = 1, last_column = 0; column <= b.size(); ++column) {
      const bool same = a[row - 1] == b[column - 1];
      here[column] = std::min({above[column - 1] + (same ? 0 : 1), above[column] + 1, here[column - 1] + 1});
      if (const std::size_t last_row = last_row_with[column]; last_row != 0 && last_column != 0) {
        here[column] = std::min(here[column], table[(last_row - 1) * width + last_column - 1] + (row - last_row) +
                                                  (column - last_column) - 1);
      }
      if (same) {
        last_column = column;
        last_row_with[column] = row;
      }
    }
  }
  return static_cast<int64_t>(table.back());
}

int64_t hamming(Characters a, Characters b) {
  if (a.size() != b.size() || a.empty()) {
    throw Error(ErrorCode::kInvalidArgument, "hamming() takes two texts of the same length, which is not 0");
  }
  return std::inner_product(a.begin(), a.end(), b.begin(), int64_t{0}, std::plus(), std::not_equal_to());
}

double jaccard(Characters a, Characters b) {
  if (a.empty() || b.empty()) throw Error(ErrorCode::kInvalidArgument, "jaccard() cannot take an empty text");
  const auto count_distinct = [](std::u32string text) {
    std::ranges::sort(text);
    return static_cast<double>(std::unique(text.begin(), text.end()) - text.begin());
  };
  const double either = count_distinct(std::u32string(a).append(b));
  return (count_distinct(std::u32string(a)) + count_distinct(std::u32string(b)) - either) / either;
}

// Each character of `a` takes the first free one of `b` that is equal and within reach, a band of `b` at a time.
template <bool kFavoursPrefix>
class Jaro {
 public:
  double operator()(Characters a, Characters b) {
    check_product(a, b, std::size_t{1} << 33);
    const std::size_t reach = std::max<std::size_t>(std::max(a.size(), b.size()) / 2, 1) - 1;
    is_matched_.assign(a.size(), 0);
    taken_.clear();
    for (std::size_t first = 0; first < b.size(); first += BandPlaces::kSize) {
      match_band(a, b.substr(first, BandPlaces::kSize), first, reach);
    }
    if (taken_.empty()) return 0;
    std::size_t misplaced = 0;
    for (std::size_t i = 0, next = 0; next < taken_.size(); next += is_matched_[i++]) {
      misplaced += is_matched_[i] & (a[i] != taken_[next] ? 1 : 0);
    }
    const auto share = [](std::size_t part, std::size_t whole) {
      return static_cast<double>(part) / static_cast<double>(whole);
    };
    const std::size_t count = taken_.size();
    const double similarity =
        (share(count, a.size()) + share(count, b.size()) + share(count - misplaced / 2, count)) / 3;
    if (!kFavoursPrefix || similarity <= 0.7) return similarity;
    const Characters start = a.substr(0, 4);
    return similarity +
           static_cast<double>(std::ranges::mismatch(start, b).in1 - start.begin()) * 0.1 * (1 - similarity);
  }

 private:
  void match_band(Characters a, Characters band, std::size_t first, std::size_t reach) {
    constexpr std::uint64_t kAll = ~std::uint64_t{0};
    throw_if_interrupted();
    places_.mark(band);
    std::uint64_t taken = 0;
    for (std::size_t i = first > reach ? first - reach : 0; i < std::min(a.size(), first + band.size() + reach); ++i) {
      const std::uint64_t from = i > first + reach ? kAll << (i - first - reach) : kAll;
      const std::uint64_t through = kAll >> (63 - std::min<std::size_t>(i + reach - first, 63));
      const std::uint64_t free = is_matched_[i] != 0 ? 0 : places_[a[i]] & from & through & ~taken;
      taken |= free & -free;
      is_matched_[i] |= free != 0 ? 1 : 0;
    }
    places_.clear(band);
    for (; taken != 0; taken &= taken - 1) taken_ += band[std::countr_zero(taken)];
  }

  BandPlaces places_;
  std::vector<std::uint8_t> is_matched_;  // For each character of `a`.
  std::u32string taken_;                  // Those of `b`, in order.
};

template <auto kMeasure>
Vector measure_pairs(const Call& call) {
  return map_pairs(call, kMeasure);
}

// For a measure that keeps its tables from row to row.
template <typename Measure>
Vector measure_pairs_with(const Call& call) {
  Measure measure;
  return map_pairs(call, std::ref(measure));
}

template <typename Measure>
Vector measure_above_cutoff(const Call& call) {
  const auto* scores = measure_pairs_with<Measure>(call).template values<double>();
  const detail::RowReader<double> cutoffs(call, 2);
  return compute_rows(call, [&](std::size_t row) { return scores[row] >= cutoffs[row] ? scores[row] : 0; });
}

ScalarFunction of_pairs(TypeId result, Kernel kernel) {
  return {.parameters = {kVarchar, kVarchar}, .result = result, .kernel = kernel, .can_fail = true};
}

template <typename Measure>
std::vector<ScalarFunction> with_cutoff() {
  return {of_pairs(kDouble, measure_pairs_with<Measure>),
          {.parameters = {kVarchar, kVarchar, kDouble},
           .result = kDouble,
           .kernel = measure_above_cutoff<Measure>,
           .can_fail = true}};
}

}  // namespace

void register_similarity_functions(FunctionRegistry& registry) {
  registry.add_scalar({.name = "levenshtein",
                       .aliases = {"editdist3"},
                       .parameters = "a, b",
                       .doc = "The fewest characters to insert, delete or replace to turn one text into the other.",
                       .example = {"levenshtein('kitten', 'sitting')", "3"}},
                      {of_pairs(kBigInt, measure_pairs_with<EditDistance>)});
  registry.add_scalar({"damerau_levenshtein",
                       {},
                       "a, b",
                       "The same, where swapping two neighbours counts once.",
                       {"damerau_levenshtein('ab', 'ba')", "1"}},
                      {of_pairs(kBigInt, measure_pairs<damerau_levenshtein>)});
  registry.add_scalar({"hamming",
                       {"mismatches"},
                       "a, b",
                       "At how many places two texts of one length differ.",
                       {"hamming('duck', 'luck')", "1"}},
                      {of_pairs(kBigInt, measure_pairs<hamming>)});
  registry.add_scalar({"jaccard",
                       {},
                       "a, b",
                       "The share of their distinct characters that both texts have.",
                       {"jaccard('duck', 'luck')", "0.6"}},
                      {of_pairs(kDouble, measure_pairs<jaccard>)});
  registry.add_scalar({"jaro_similarity",
                       {},
                       "a, b[, cutoff]",
                       "Jaro's similarity, from 0 to 1; 0 if under the cutoff.",
                       {"jaro_similarity('abcd', 'abxy')", "0.6666666666666666"}},
                      with_cutoff<Jaro<false>>());
  registry.add_scalar({"jaro_winkler_similarity",
                       {},
                       "a, b[, cutoff]",
                       "The same, favouring a common prefix.",
                       {"round(jaro_winkler_similarity('martha', 'marhta'), 3)", "0.961"}},
                      with_cutoff<Jaro<true>>());
}

}  // namespace tiercel
