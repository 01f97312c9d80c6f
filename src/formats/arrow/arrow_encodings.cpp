#include "formats/arrow/arrow_encodings.h"

#include <algorithm>
#include <limits>

#include "formats/arrow/arrow_column.h"
#include "formats/arrow/arrow_nested.h"
#include "types/vector_arrays.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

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
  require_of_arrow(used.min >= 0 && used.max < dictionary.size, "a code lies outside its dictionary");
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
  if (field.stored().is_nested()) {
    return read_nested_arrow_array(field.values, array, dictionary.children, first, count, arena);
  }
  const Vector own = read_arrow_array(field.stored(), array, first, count, arena);
  return field.codes ? look_up(own, count, dictionary, arena) : own;
}

class RunEnds {
 public:
  RunEnds(const ArrowFormat& format, const ArrowArray& ends) : width_(format.width), ends_(ends) {}

  std::size_t size() const { return static_cast<std::size_t>(ends_.length); }
  std::int64_t operator[](std::size_t run) const {
    return load_arrow_integer(ends_.buffers[1], width_, static_cast<std::size_t>(ends_.offset) + run);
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
  require_of_arrow(format.type.is_integer() && format.layout == ArrowLayout::kSigned,
                   "the ends of runs must be signed integers");
  require_of_arrow(array.n_children == 2 && array.children != nullptr, "runs need their ends and their values");
  check_arrow_array(format, array.children[0], 0);
  const RunEnds ends(format, *array.children[0]);
  require_of_arrow(ends.size() == 0 || read_arrow_validity(*array.children[0], 0, ends.size(), arena) == nullptr,
                   "the end of a run is NULL");
  std::int64_t covered = 0;
  for (std::size_t run = 0; run < ends.size(); ++run) {
    require_of_arrow(ends[run] > covered, "the ends of its runs do not ascend");
    covered = ends[run];
  }
  require_of_arrow(array.length == 0 || covered >= array.offset + array.length, "its runs end before its rows do");
}

bool have_same_values(const ArrowArray& a, const ArrowArray& b) {
  return a.length == b.length && a.offset == b.offset && a.n_buffers == b.n_buffers && a.null_count == b.null_count &&
         a.n_children == 0 && a.buffers != nullptr && b.buffers != nullptr && a.n_buffers > 0 &&
         std::equal(a.buffers, a.buffers + a.n_buffers, b.buffers);
}

Vector read_entries(const ArrowFormat& format, const ArrowArray& part, std::size_t size, Arena& arena) {
  if (!format.is_nested()) return read_arrow_array(format, part, 0, size, arena);
  const ArrowField field{"", format};
  check_arrow_children(format, part, arena);
  return read_values(field, part, load_arrow_dictionaries(field, part, {}, arena), 0, size, arena);
}

}  // namespace

ArrowDictionary load_arrow_dictionaries(const ArrowField& field, const ArrowArray& array,
                                        const ArrowDictionary& earlier, Arena& arena) {
  const ArrowArray& values = field.run_ends ? *array.children[1] : array;
  if (field.codes) {
    check_arrow_array(field.values, values.dictionary, 0);
    if (earlier.source != nullptr && have_same_values(*earlier.source, *values.dictionary)) return earlier;
    const ArrowArray* entries = values.dictionary;
    ArrowDictionary dictionary = read_arrow_dictionary(field.values, {&entries, 1}, arena);
    dictionary.source = entries;
    return dictionary;
  }
  const std::vector<ArrowField>& fields = field.values.children;
  if (fields.empty()) return {};
  auto* children = arena.allocate<ArrowDictionary>(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const ArrowDictionary before = earlier.children.empty() ? ArrowDictionary{} : earlier.children[i];
    new (children + i) ArrowDictionary(load_arrow_dictionaries(fields[i], *values.children[i], before, arena));
  }
  return {.children = {children, fields.size()}};
}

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
    if (size != 0) pieces.push_back({read_entries(format, *part, size, arena), size});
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
  require_of_arrow(!field.codes || field.codes->type.is_integer(), "a dictionary's codes must be integers");
  if (field.run_ends) {
    check_arrow_array({}, array, row_count);
    check_runs(*field.run_ends, *array, arena);
    row_count = static_cast<std::size_t>(array->children[0]->length);
    array = array->children[1];
  }
  check_arrow_array(field.stored(), array, row_count);
  if (field.stored().is_nested()) check_arrow_children(field.values, *array, arena);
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
