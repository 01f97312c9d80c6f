// Changing the form and lane of a vector, but not its rows.
#include <algorithm>

#include "common/error.h"
#include "types/core/hash.h"
#include "types/lookup_kernels.h"
#include "types/mask_bits.h"
#include "types/vector_arrays.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

void* allocate_values(Lane lane, std::size_t count, Arena& arena) {
  return arena.allocate<std::byte>(count * lane_bytes(lane));
}

bool has_dictionary(const Vector& vector, const Dictionary& dictionary) {
  return vector.is_dictionary() && vector.dictionary->id == dictionary.id;
}

// Finds strings in a sorted dictionary. One that is absent, as under a NULL, gets some code that exists.
class CodeFinder {
 public:
  explicit CodeFinder(const Dictionary& dictionary)
      : entries_(dictionary.values.values<StringRef>()), size_(dictionary.size) {}

  std::int32_t find(const StringRef& text) {
    // Inline strings repeat bit for bit, and so do long ones that came out of another dictionary.
    const std::uint64_t mixed = (text.head_word() ^ std::rotl(text.tail_word(), 29)) * core::kHashMultiplier;
    std::int32_t& recent = recent_[mixed >> (64 - kRecentBits)];
    if (entries_[recent] != text) {
      recent = static_cast<std::int32_t>(std::lower_bound(entries_, entries_ + size_ - 1, text) - entries_);
    }
    return recent;
  }

 private:
  static constexpr int kRecentBits = 9;

  const StringRef* entries_;
  std::size_t size_;
  std::int32_t recent_[1 << kRecentBits] = {};
};

// Stores `count` values, which are flat or a single constant.
void store_values(const Vector& values, std::size_t count, const ColumnLayout& layout, void* destination) {
  if (layout.dictionary == nullptr) {
    TIERCEL_CHECK(values.lane == layout.lane || (is_integer_lane(values.lane) && is_integer_lane(layout.lane)));
    convert_array(values.data, values.lane, count, layout.lane, destination);
    return;
  }
  TIERCEL_CHECK(values.lane == Lane::kString && layout.dictionary->sorted);
  CodeFinder finder(*layout.dictionary);
  dispatch_integer_lane(layout.lane, [&]<typename Code>(Code) {
    for (std::size_t i = 0; i < count; ++i) {
      static_cast<Code*>(destination)[i] = static_cast<Code>(finder.find(values.values<StringRef>()[i]));
    }
  });
}

void store_constant(const Vector& constant, std::size_t row_count, const ColumnLayout& layout, void* destination) {
  alignas(Int128) std::byte value[sizeof(Int128)] = {};
  if (constant.is_valid(0)) store_values(constant, 1, layout, value);
  fill_array(value, lane_bytes(layout.lane), row_count, destination);
}

// Converts the entries or the rows, whichever are fewer.
void store_decoded(const Vector& vector, std::size_t row_count, const ColumnLayout& layout, void* destination,
                   Arena& arena) {
  const Dictionary& dictionary = *vector.dictionary;
  const void* entries = dictionary.values.data;
  if (layout.dictionary != nullptr || layout.lane != dictionary.values.lane) {
    if (dictionary.size > row_count)
      return store_values(flatten(vector, row_count, arena), row_count, layout, destination);
    void* converted = allocate_values(layout.lane, dictionary.size, arena);
    store_values(dictionary.values, dictionary.size, layout, converted);
    entries = converted;
  }
  if (try_decode_few({.data = entries, .lane = layout.lane}, dictionary.size, vector.codes(), row_count, destination))
    return;
  decode_array(entries, lane_bytes(layout.lane), vector.data, vector.lane, row_count, destination);
}

const std::uint64_t* validity_by_row(const Vector& vector, std::size_t row_count, Arena& arena) {
  if (!vector.is_constant()) return vector.validity;
  return vector.is_valid(0) ? nullptr : arena.allocate_zeroed<std::uint64_t>(mask_words(row_count));
}

}  // namespace

void store_in_layout(Vector vector, std::size_t row_count, const ColumnLayout& layout, void* destination,
                     Arena& arena) {
  if (vector.is_constant()) {
    store_constant(vector, row_count, layout, destination);
  } else if (vector.is_flat()) {
    store_values(vector, row_count, layout, destination);
  } else if (layout.dictionary != nullptr && has_dictionary(vector, *layout.dictionary)) {
    convert_array(vector.data, vector.lane, row_count, layout.lane, destination);
  } else {
    store_decoded(vector, row_count, layout, destination, arena);
  }
}

void store_validity(Vector vector, std::size_t row_count, std::uint64_t* destination, std::size_t first_bit) {
  if (!vector.is_constant() || vector.is_valid(0)) {
    copy_bits(vector.is_constant() ? nullptr : vector.validity, 0, row_count, destination, first_bit);
    return;
  }
  constexpr std::uint64_t kAllNull = 0;
  for (std::size_t done = 0; done < row_count; done += 64) {
    copy_bits(&kAllNull, 0, std::min<std::size_t>(64, row_count - done), destination, first_bit + done);
  }
}

Vector vector_in_layout(const void* data, const std::uint64_t* validity, const ColumnLayout& layout) {
  return {.data = data,
          .validity = validity,
          .dictionary = layout.dictionary,
          .lane = layout.lane,
          .form = layout.dictionary != nullptr ? VectorForm::kDictionary : VectorForm::kFlat,
          .stable = layout.lane != Lane::kString};
}

Vector to_layout(Vector vector, std::size_t row_count, const ColumnLayout& layout, Arena& arena) {
  const bool has_form = layout.dictionary != nullptr ? has_dictionary(vector, *layout.dictionary) : vector.is_flat();
  if (has_form && vector.lane == layout.lane) return vector;
  void* data = allocate_values(layout.lane, row_count, arena);
  store_in_layout(vector, row_count, layout, data, arena);
  Vector result = vector_in_layout(data, validity_by_row(vector, row_count, arena), layout);
  result.stable |= vector.stable;
  return result;
}

Vector to_lane(Vector vector, std::size_t row_count, Lane lane, Arena& arena) {
  return to_layout(vector, row_count, {.lane = lane}, arena);
}

Vector flatten(Vector vector, std::size_t row_count, Arena& arena) {
  return to_lane(vector, row_count, vector.value_lane(), arena);
}

Vector concatenate(std::span<const VectorPiece> pieces, const ColumnLayout& layout, Arena& arena) {
  std::size_t row_count = 0;
  bool has_validity = false;
  bool stable = true;
  for (const VectorPiece& piece : pieces) {
    row_count += piece.row_count;
    has_validity |= piece.vector.validity != nullptr;
    stable &= piece.vector.stable;
  }
  auto* data = static_cast<std::byte*>(allocate_values(layout.lane, row_count, arena));
  auto* validity = has_validity ? arena.allocate_zeroed<std::uint64_t>(mask_words(row_count)) : nullptr;
  Arena scratch(arena.pool());
  std::size_t first_row = 0;
  for (const VectorPiece& piece : pieces) {
    scratch.reset();
    store_in_layout(piece.vector, piece.row_count, layout, data + first_row * lane_bytes(layout.lane), scratch);
    if (has_validity) store_validity(piece.vector, piece.row_count, validity, first_row);
    first_row += piece.row_count;
  }
  Vector result = vector_in_layout(data, validity, layout);
  result.stable |= stable;
  return result;
}

}  // namespace tiercel
