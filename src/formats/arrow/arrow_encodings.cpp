#include "formats/arrow/arrow_encodings.h"

#include <algorithm>
#include <limits>

#include "formats/arrow/arrow_column.h"
#include "types/vector_arrays.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

void require(bool condition, std::string_view problem) {
  if (!condition) throw Error(ErrorCode::kInvalidArgument, "{}", problem);
}

// In range, and 0 under a NULL.
const RowIndex* checked_codes(Vector codes, std::size_t count, Arena& arena) {
  auto* rows = arena.allocate<RowIndex>(count);
  convert_array(codes.data, codes.lane, count, Lane::kInt32, rows);
  if (codes.validity != nullptr) {
    for (std::size_t i = 0; i < count; ++i) rows[i] = test_bit(codes.validity, i) ? rows[i] : 0;
  }
  return rows;
}

Vector look_up(Vector codes, std::size_t count, const ArrowDictionary& dictionary, Arena& arena) {
  const Vector& entries = dictionary.entries;
  const IntegerRange used = measure_range(codes, count);
  if (used.empty()) return null_vector(entries.lane);
  require(used.min >= 0 && used.max < dictionary.size, "a code lies outside its dictionary");
  if (entries.is_constant()) return entries;
  const bool stays_coded = dictionary.strings != nullptr;
  if (!stays_coded || codes.validity != nullptr || entries.validity != nullptr || codes.lane > Lane::kInt32) {
    const RowIndex* rows = checked_codes(codes, count, arena);
    Vector values = gather(entries, rows, count, arena);
    values.validity = intersect_validity(values.validity, codes.validity, count, arena);
    if (!stays_coded) return values;
    codes = {.data = rows, .validity = values.validity, .lane = Lane::kInt32};
  }
  codes.dictionary = dictionary.strings;
  codes.form = VectorForm::kDictionary;
  return codes;
}

Vector read_values(const ArrowField& field, const ArrowArray& array, const ArrowDictionary& dictionary,
                   std::size_t first, std::size_t count, Arena& arena) {
  const Vector own = read_arrow_array(field.codes.value_or(field.values), array, first, count, arena);
  return field.codes ? look_up(own, count, dictionary, arena) : own;
}

class RunEnds {
 public:
  RunEnds(const ArrowFormat& format, const ArrowArray& ends) : width_(format.width), ends_(ends) {}

  std::size_t size() const { return static_cast<std::size_t>(ends_.length); }
  std::int64_t operator[](std::size_t run) const {
    std::int64_t end = 0;
    const std::size_t position = static_cast<std::size_t>(ends_.offset) + run;
    std::memcpy(&end, static_cast<const char*>(ends_.buffers[1]) + position * width_, width_);
    const std::size_t spare_bits = 64 - 8 * width_;
    return end << spare_bits >> spare_bits;
  }
  std::size_t run_of(std::int64_t row) const {
    std::size_t low = 0;
    for (std::size_t high = size(); low < high;) {
      const std::size_t middle = (low + high) / 2;
      if ((*this)[middle] <= row) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

 private:
  std::size_t width_;
  const ArrowArray& ends_;
};

void check_runs(const ArrowFormat& format, const ArrowArray& array, Arena& arena) {
  require(format.type.is_integer() && format.layout == ArrowLayout::kSigned,
          "the ends of runs must be signed integers");
  require(array.n_children == 2 && array.children != nullptr, "runs need their ends and their values");
  check_arrow_array(format, array.children[0], 0);
  const RunEnds ends(format, *array.children[0]);
  require(ends.size() == 0 || read_arrow_validity(*array.children[0], 0, ends.size(), arena) == nullptr,
          "the end of a run is NULL");
  std::int64_t covered = 0;
  for (std::size_t run = 0; run < ends.size(); ++run) {
    require(ends[run] > covered, "the ends of its runs do not ascend");
    covered = ends[run];
  }
  require(array.length == 0 || covered >= array.offset + array.length, "its runs end before its rows do");
}

}  // namespace

ArrowDictionary read_arrow_dictionary(const ArrowFormat& format, std::span<const ArrowArray* const> parts,
                                      Arena& arena) {
  ArrowDictionary dictionary{null_vector(format.type.full_lane())};
  std::vector<VectorPiece> pieces;
  for (const ArrowArray* part : parts) {
    const auto size = static_cast<std::size_t>(part->length);
    dictionary.size += size;
    if (dictionary.size > std::numeric_limits<std::int32_t>::max()) {
      throw Error(ErrorCode::kLimitExceeded, "its dictionary has 2^31 entries or more");
    }
    if (size != 0) pieces.push_back({read_arrow_array(format, *part, 0, size, arena), size});
  }
  if (pieces.empty() || format.layout == ArrowLayout::kNull) return dictionary;
  dictionary.entries =
      pieces.size() == 1 ? pieces[0].vector : concatenate(pieces, {.lane = format.type.full_lane()}, arena);
  if (format.type.is_string()) {
    dictionary.strings = new (arena.allocate<Dictionary>(1))
        Dictionary{new_dictionary_id(), flat_vector(dictionary.entries.values<StringRef>()), dictionary.size};
  }
  return dictionary;
}

const ArrowArray& check_arrow_column(const ArrowField& field, const ArrowArray* array, std::size_t row_count,
                                     Arena& arena) {
  require(!field.codes || field.codes->type.is_integer(), "a dictionary's codes must be integers");
  if (field.run_ends) {
    check_arrow_array({}, array, row_count);
    check_runs(*field.run_ends, *array, arena);
    row_count = static_cast<std::size_t>(array->children[0]->length);
    array = array->children[1];
  }
  check_arrow_array(field.codes.value_or(field.values), array, row_count);
  return *array;
}

Vector read_arrow_column(const ArrowField& field, const ArrowArray& array, const ArrowDictionary& dictionary,
                         std::size_t first, std::size_t count, Arena& arena) {
  if (!field.run_ends) return read_values(field, array, dictionary, first, count, arena);
  const RunEnds ends(*field.run_ends, *array.children[0]);
  const std::int64_t first_row = array.offset + static_cast<std::int64_t>(first);
  const std::size_t first_run = ends.run_of(first_row);
  auto* runs = arena.allocate<RowIndex>(count);
  RowIndex run_count = 0;
  for (std::size_t row = 0; row < count; ++run_count) {
    const std::size_t end = std::min(count, static_cast<std::size_t>(ends[first_run + run_count] - first_row));
    std::fill(runs + row, runs + end, run_count);
    row = end;
  }
  return gather(read_values(field, *array.children[1], dictionary, first_run, run_count, arena), runs, count, arena);
}

}  // namespace tiercel
