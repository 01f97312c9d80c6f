#include "functions/aggregate/order_encoder.h"

#include "functions/aggregate/held_values.h"

namespace tiercel {
namespace {

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

// For a key that is held as words.
IntegerRange word_range(const AggregateArgument& key) {
  if (key.facts.dictionary) return {0, static_cast<Int128>(key.facts.dictionary->size) - 1};
  if (!key.type.is_floating()) return key.facts.range;
  return {order_key(-std::numeric_limits<double>::infinity()), order_key(std::numeric_limits<double>::quiet_NaN())};
}

UInt128 digit_count(const AggregateArgument& key) { return word_range(key).span() + (key.facts.nullable ? 2 : 1); }

char* write_word(std::uint64_t word, char* out) {
  word = __builtin_bswap64(word);
  std::memcpy(out, &word, sizeof(word));
  return out + sizeof(word);
}

char* write_bytes(std::int64_t value, char* out) {
  return write_word(static_cast<std::uint64_t>(value) ^ kSignBit, out);
}

char* write_bytes(Int128 value, char* out) {
  return write_word(static_cast<std::uint64_t>(value), write_bytes(static_cast<std::int64_t>(value >> 64), out));
}

// Two zeros end the text, and a zero within it is followed by a one, so that no key is a prefix of another.
char* write_bytes(const StringRef& text, char* out) {
  for (const char byte : text.view()) {
    *out++ = byte;
    if (byte == 0) *out++ = 1;
  }
  *out++ = 0;
  *out++ = 0;
  return out;
}

std::size_t most_bytes(const Vector& held, std::size_t row) {
  if (held.lane != Lane::kString) return 1 + lane_bytes(held.lane);
  return 3 + (held.is_valid(row) ? 2 * held.values<StringRef>()[row].size() : 0);
}

char* write_key(const AggregateArgument& key, const Vector& held, std::size_t row, char* out) {
  if (key.facts.nullable) *out++ = held.is_valid(row) == key.direction.nulls_first ? 1 : 0;
  if (!held.is_valid(row)) return out;
  char* const end =
      dispatch_held(held.lane, [&]<typename T>(T) { return write_bytes(order_key(held.values<T>()[row]), out); });
  if (key.direction.descending) {
    for (; out != end; ++out) *out = static_cast<char>(~*out);
  }
  return end;
}

}  // namespace

OrderEncoder::OrderEncoder(std::span<const AggregateArgument> keys) : keys_(keys.begin(), keys.end()) {
  UInt128 room = UInt128{1} << 64;
  for (const AggregateArgument& key : keys_)
    room = held_lane(key.layout().lane) == Lane::kInt64 ? room / digit_count(key) : 0;
  if (room == 0) lane_ = Lane::kString;
}

Vector OrderEncoder::encode(const Vector* columns, std::size_t count, Arena& arena) const {
  auto* held = arena.allocate<Vector>(keys_.size());
  for (std::size_t k = 0; k < keys_.size(); ++k) held[k] = to_held(columns[k], count, keys_[k].layout(), arena);
  return lane_ == Lane::kInt64 ? encode_words(held, count, arena) : encode_bytes(held, count, arena);
}

// Each key is one digit of a number with mixed radices.
Vector OrderEncoder::encode_words(const Vector* held, std::size_t count, Arena& arena) const {
  auto* words = arena.allocate_zeroed<std::uint64_t>(count);
  for (std::size_t k = 0; k < keys_.size(); ++k) {
    const auto [descending, nulls_first] = keys_[k].direction;
    const IntegerRange range = word_range(keys_[k]);
    const auto radix = static_cast<std::uint64_t>(digit_count(keys_[k]));
    const std::uint64_t flip = descending ? ~std::uint64_t{0} : 0;
    const std::uint64_t least = static_cast<std::uint64_t>(descending ? range.max : range.min) ^ flip;
    const std::uint64_t base = least - (keys_[k].facts.nullable && nulls_first ? 1 : 0);
    const std::uint64_t null_digit = nulls_first ? 0 : radix - 1;
    const std::uint64_t sign = k + 1 == keys_.size() ? kSignBit : 0;
    const auto* values = held[k].values<std::uint64_t>();
    const std::uint64_t* validity = held[k].validity;
    for (std::size_t row = 0; row < count; ++row) {
      const bool valid = validity == nullptr || test_bit(validity, row);
      words[row] = (words[row] * radix + (valid ? (values[row] ^ flip) - base : null_digit)) ^ sign;
    }
  }
  return {.data = words, .lane = Lane::kInt64};
}

Vector OrderEncoder::encode_bytes(const Vector* held, std::size_t count, Arena& arena) const {
  std::size_t room = 0;
  for (std::size_t k = 0; k < keys_.size(); ++k) {
    for (std::size_t row = 0; row < count; ++row) room += most_bytes(held[k], row);
  }
  auto* encoded = arena.allocate<StringRef>(count);
  char* next = arena.allocate<char>(room);
  for (std::size_t row = 0; row < count; ++row) {
    const char* const first = next;
    for (std::size_t k = 0; k < keys_.size(); ++k) next = write_key(keys_[k], held[k], row, next);
    encoded[row] = StringRef::from_padded(first, static_cast<std::size_t>(next - first));
  }
  return flat_vector(encoded);
}

}  // namespace tiercel
