#include "execution/aggregate/key_codec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "execution/aggregate/key_kernels.h"
#include "types/vector_hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::uint64_t kAllBits = ~std::uint64_t{0};
// The head of a short string is its size in these bits, and its first four bytes above them.
constexpr unsigned kSizeBits = 4;

using Halves = std::array<std::uint64_t, 2>;

std::uint64_t low_bits(std::size_t bits) { return bits >= 64 ? kAllBits : (std::uint64_t{1} << bits) - 1; }

Halves halves_of(Int128 value) { return {static_cast<std::uint64_t>(value), static_cast<std::uint64_t>(value >> 64)}; }
Halves halves_of(Interval value) { return halves_of(core::interval_length(value)); }
Halves halves_of(const StringRef& text) {
  return {(text.size() & low_bits(kSizeBits)) | text.head_word() >> 32 << kSizeBits, text.tail_word()};
}

std::uint64_t canonical_bits(double value) {
  return std::bit_cast<std::uint64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0);
}

template <typename Visit>
void for_each_null(const std::uint64_t* validity, std::size_t count, Visit visit) {
  for (std::size_t first = 0; first < count; first += 64) {
    const std::uint64_t nulls = ~validity[first / 64];
    for_each_set_bit(&nulls, std::min<std::size_t>(count - first, 64), [&](std::size_t bit) { visit(first + bit); });
  }
}

Vector empty_where_null(Vector strings, std::size_t count, Arena& arena) {
  if (strings.validity == nullptr) return strings;
  auto* copy = arena.allocate<StringRef>(count);
  std::copy_n(strings.values<StringRef>(), count, copy);
  for_each_null(strings.validity, count, [&](std::size_t row) { copy[row] = StringRef(""); });
  strings.data = copy;
  strings.validity = nullptr;
  return strings;
}

}  // namespace

Vector replace_nulls(Vector values, std::size_t count, std::uint64_t replacement, Arena& arena) {
  if (values.validity == nullptr) return values;
  auto* words = arena.allocate<std::uint64_t>(count);
  pack_bits(values, count, 0, 0, true, Lane::kInt64, words);
  for_each_null(values.validity, count, [&](std::size_t row) { words[row] = replacement; });
  return {.data = words, .lane = Lane::kInt64};
}

// Writes the fields of one batch into its words. It goes in the fields' order, since the first of a word overwrites it.
class KeyCodec::Packer {
 public:
  Packer(const KeyCodec& codec, std::size_t count, Vector* encoded, Arena& arena)
      : codec_(codec), count_(count), encoded_(encoded), arena_(arena) {}

  void pack_key(const Key& key, Vector values) {
    values = key.layout.dictionary != nullptr ? to_layout(values, count_, key.layout, arena_).codes()
                                              : flatten(values, count_, arena_);
    pack_values(key, values);
    if (key.valid_field) pack_validity(*key.valid_field, values.validity);
  }

 private:
  void pack_values(const Key& key, Vector values) {
    switch (key.form) {
      case Form::kInteger: {
        const auto base = static_cast<std::uint64_t>(key.base);
        return pack(key.first_field, replace_nulls(values, count_, base + key.null_value.value_or(0), arena_), base);
      }
      case Form::kWideInteger:
        return pack_halves<Int128>(key.first_field, to_lane(values, count_, Lane::kInt128, arena_));
      case Form::kFloating:
        return values.lane == Lane::kFloat32 ? pack_floating<float>(key.first_field, values)
                                             : pack_floating<double>(key.first_field, values);
      case Form::kInterval:
        return pack_halves<Interval>(key.first_field, values);
      case Form::kShortString:
        return pack_halves<StringRef>(key.first_field, values);
      case Form::kLongString:
        encoded_[codec_.word_count_ + key.string] = empty_where_null(values, count_, arena_);
    }
  }

  void pack(std::size_t field_index, Vector values, std::uint64_t base = 0) {
    const Field& field = codec_.fields_[field_index];
    Vector& words = encoded_[field.word];
    if (field.opens_word) words.data = arena_.allocate<std::byte>(count_ * lane_bytes(words.lane));
    if (field.bits == 0 && !field.opens_word) return;
    pack_bits(values, count_, base, field.shift, field.opens_word, words.lane, const_cast<void*>(words.data));
  }

  void pack_words(std::size_t field, std::uint64_t* words, const std::uint64_t* validity) {
    if (validity != nullptr) for_each_null(validity, count_, [&](std::size_t row) { words[row] = 0; });
    pack(field, {.data = words, .lane = Lane::kInt64});
  }

  void pack_validity(std::size_t field, const std::uint64_t* validity) {
    auto* valid = arena_.allocate<std::int8_t>(count_);
    if (validity != nullptr) {
      mask_to_bytes(validity, count_, valid);
    } else {
      std::memset(valid, 1, count_);
    }
    pack(field, flat_vector(valid));
  }

  template <typename T>
  void pack_floating(std::size_t field, Vector values) {
    auto* words = arena_.allocate<std::uint64_t>(count_);
    std::transform(values.values<T>(), values.values<T>() + count_, words, canonical_bits);
    pack_words(field, words, values.validity);
  }

  template <typename T>
  void pack_halves(std::size_t field, Vector values) {
    auto* first = arena_.allocate<std::uint64_t>(count_);
    auto* second = arena_.allocate<std::uint64_t>(count_);
    for (std::size_t row = 0, count = count_; row < count; ++row) {
      const Halves halves = halves_of(values.values<T>()[row]);
      first[row] = halves[0];
      second[row] = halves[1];
    }
    pack_words(field, first, values.validity);
    pack_words(field + 1, second, values.validity);
  }

  const KeyCodec& codec_;
  std::size_t count_;
  Vector* encoded_;
  Arena& arena_;
};

KeyCodec::KeyCodec(std::span<const AggregateArgument> keys, bool pack_by_facts) {
  for (const AggregateArgument& key : keys) add_key(key, pack_by_facts);
  place_fields();
}

void KeyCodec::add_key(const AggregateArgument& argument, bool pack_by_facts) {
  const ValueFacts unknown = ValueFacts::unknown(argument.type);
  const ValueFacts& facts = pack_by_facts ? argument.facts : unknown;
  Key key{.layout = layout_of(argument.type, facts), .first_field = fields_.size()};
  if (facts.dictionary) {
    add_integer_fields(key, {0, static_cast<Int128>(facts.dictionary->size) - 1});
  } else if (argument.type.is_integral()) {
    add_integer_fields(key, facts.range);
  } else if (argument.type.is_floating()) {
    key.form = Form::kFloating;
    add_field(kAllBits);
  } else if (!argument.type.is_string()) {
    key.form = Form::kInterval;
    add_field(kAllBits);
    add_field(kAllBits);
  } else if (facts.max_string_bytes <= StringRef::kInlineBytes) {
    key.form = Form::kShortString;
    const std::size_t head_bytes = std::min<std::size_t>(facts.max_string_bytes, 4);
    add_field(low_bits(kSizeBits + 8 * head_bytes));
    add_field(low_bits(8 * (facts.max_string_bytes - head_bytes)));
  } else {
    key.form = Form::kLongString;
    key.string = string_count_++;
  }
  if (facts.nullable && !key.null_value) {
    key.valid_field = fields_.size();
    add_field(1);
  }
  keys_.push_back(key);
}

void KeyCodec::add_integer_fields(Key& key, const IntegerRange& range) {
  if (range.span() > kAllBits) {
    key.form = Form::kWideInteger;
    add_field(kAllBits);
    add_field(kAllBits);
    return;
  }
  const auto span = static_cast<std::uint64_t>(range.span());
  if (key.layout.nullable && span != kAllBits) key.null_value = span + 1;
  // A whole word is kept as it is, so that small values still make small words.
  key.base = range == lane_range(Lane::kInt64) ? 0 : range.min;
  add_field(key.null_value.value_or(span));
}

void KeyCodec::add_field(std::uint64_t greatest) {
  fields_.push_back({.greatest = greatest, .bits = static_cast<unsigned>(std::bit_width(greatest))});
}

void KeyCodec::place_fields() {
  std::vector<unsigned> used_bits;
  if (string_count_ != 0) used_bits.push_back(65);  // No field fits beside the hash, not even an empty one.
  for (Field& field : fields_) {
    const auto room = std::ranges::find_if(used_bits, [&](unsigned used) { return used + field.bits <= 64; });
    field.word = static_cast<std::size_t>(room - used_bits.begin());
    field.opens_word = room == used_bits.end();
    if (field.opens_word) used_bits.push_back(0);
    used_bits[field.word] += field.bits;
  }
  word_count_ = used_bits.size();
  const bool has_domain = word_count_ == 0 || (word_count_ == 1 && used_bits[0] <= 31);
  std::uint64_t greatest_word = 0;
  for (Field& field : fields_) {
    used_bits[field.word] -= field.bits;
    field.shift = field.bits == 0 ? 0 : used_bits[field.word];
    greatest_word |= field.greatest << field.shift;
  }
  if (has_domain) domain_ = greatest_word + 1;
}

bool KeyCodec::is_reversible(std::size_t key) const {
  return keys_[key].form != Form::kFloating && keys_[key].form != Form::kInterval;
}

void KeyCodec::encode(const Vector* keys, std::size_t count, Vector* encoded, Arena& arena) const {
  std::fill_n(encoded, word_count_, Vector{.lane = Lane::kInt64});
  Packer packer(*this, count, encoded, arena);
  for (std::size_t key = 0; key < keys_.size(); ++key) packer.pack_key(keys_[key], keys[key]);
  if (string_count_ == 0) return;

  auto* hashes = arena.allocate<std::uint64_t>(count);
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    if (keys_[key].form != Form::kLongString) continue;
    (keys_[key].string == 0 ? hash_vector : combine_hash_vector)(keys[key], count, hashes, arena);
  }
  for (std::size_t word = 1; word < word_count_; ++word) {
    hash_key_words(encoded[word].values<std::int64_t>(), count, false, hashes);
  }
  encoded[0].data = hashes;
}

const RowIndex* KeyCodec::encode_in_domain(const Vector* keys, std::size_t count, Arena& arena) const {
  Vector word{.lane = Lane::kInt32};
  Packer packer(*this, count, &word, arena);
  for (std::size_t key = 0; key < keys_.size(); ++key) packer.pack_key(keys_[key], keys[key]);
  return word.values<RowIndex>();
}

const std::uint64_t* KeyCodec::hash(const Vector* encoded, std::size_t count, Arena& arena) const {
  if (string_count_ != 0) return encoded[0].values<std::uint64_t>();
  auto* hashes = arena.allocate<std::uint64_t>(count);
  for (std::size_t word = 0; word < word_count_; ++word) {
    hash_key_words(encoded[word].values<std::int64_t>(), count, word == 0, hashes);
  }
  return hashes;
}

Vector KeyCodec::decode(std::size_t key_index, const Vector* encoded, std::size_t count, Arena& arena) const {
  const Key& key = keys_[key_index];
  Vector result = key.form == Form::kInteger      ? decode_integer(key, encoded, count, arena)
                  : key.form == Form::kLongString ? encoded[word_count_ + key.string]
                                                  : decode_two_words(key, encoded, count, arena);
  if (key.valid_field) {
    auto* validity = arena.allocate<std::uint64_t>(mask_words(count));
    bytes_to_mask(unpack(*key.valid_field, 0, Lane::kInt8, encoded, count, arena).values<std::int8_t>(), count,
                  validity);
    result.validity = validity;
  }
  return result;
}

Vector KeyCodec::unpack(std::size_t field_index, Int128 base, Lane lane, const Vector* encoded, std::size_t count,
                        Arena& arena) const {
  const Field& field = fields_[field_index];
  auto* values = arena.allocate<std::byte>(count * lane_bytes(lane));
  unpack_bits(encoded[field.word].values<std::int64_t>(), count, field.shift, low_bits(field.bits), base, lane, values);
  return {.data = values, .lane = lane};
}

Vector KeyCodec::decode_integer(const Key& key, const Vector* encoded, std::size_t count, Arena& arena) const {
  const Vector values = unpack(key.first_field, key.base, key.layout.lane, encoded, count, arena);
  if (!key.null_value) return vector_in_layout(values.data, nullptr, key.layout);

  auto* validity = arena.allocate<std::uint64_t>(mask_words(count));
  mark_nonzero(unpack(key.first_field, -Int128{*key.null_value}, Lane::kInt64, encoded, count, arena), count, validity,
               arena);
  // The packed value of NULL is no code of the dictionary.
  const std::size_t width = lane_bytes(values.lane);
  auto* bytes = static_cast<std::byte*>(const_cast<void*>(values.data));
  for_each_null(validity, count, [&](std::size_t row) { std::memset(bytes + row * width, 0, width); });
  return vector_in_layout(values.data, validity, key.layout);
}

Vector KeyCodec::decode_two_words(const Key& key, const Vector* encoded, std::size_t count, Arena& arena) const {
  const auto* first = unpack(key.first_field, 0, Lane::kInt64, encoded, count, arena).values<std::uint64_t>();
  const auto* second = unpack(key.first_field + 1, 0, Lane::kInt64, encoded, count, arena).values<std::uint64_t>();
  static_assert(std::endian::native == std::endian::little);
  auto* values = arena.allocate<Halves>(count);
  const bool is_string = key.form == Form::kShortString;
  for (std::size_t row = 0; row < count; ++row) {
    const std::uint64_t head = (first[row] & low_bits(kSizeBits)) | first[row] >> kSizeBits << 32;
    values[row] = {is_string ? head : first[row], second[row]};
  }
  return {.data = values, .lane = key.layout.lane, .stable = true};
}

}  // namespace tiercel
