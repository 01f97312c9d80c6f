// Turns group keys into their encoded form, and back. Encoded keys are flat columns with no NULLs: first 64-bit words,
// then the strings that are too long to pack. Two rows are in one group exactly when all those columns are equal.
//
// Each key takes only the bits that its facts need, and earlier keys take the higher bits of a word, so that sorted
// keys give ascending words. If there are strings, word 0 is the hash of the whole key, which is then computed once.
#pragma once

#include <optional>
#include <vector>

#include "functions/aggregate/accumulator.h"

namespace tiercel {

class KeyCodec {
 public:
  // Without `pack_by_facts`, every key takes the room of its type.
  KeyCodec(std::span<const AggregateArgument> keys, bool pack_by_facts);

  std::size_t key_count() const { return keys_.size(); }
  std::size_t word_count() const { return word_count_; }
  std::size_t string_count() const { return string_count_; }
  std::size_t column_count() const { return word_count_ + string_count_; }
  // If the keys are one word that is always below some number that fits 31 bits, that number.
  std::optional<std::size_t> domain() const { return domain_; }
  // False where equal values can differ, as 0.0 and -0.0 do. Such a key cannot be decoded.
  bool is_reversible(std::size_t key) const;

  // The keys may have any form and lane. The words come out in kInt64.
  void encode(const Vector* keys, std::size_t count, Vector* encoded, Arena& arena) const;
  // The one word of keys that have a domain().
  const RowIndex* encode_in_domain(const Vector* keys, std::size_t count, Arena& arena) const;
  // Both take words in kInt64.
  Vector decode(std::size_t key, const Vector* encoded, std::size_t count, Arena& arena) const;
  const std::uint64_t* hash(const Vector* encoded, std::size_t count, Arena& arena) const;

 private:
  enum class Form : std::uint8_t {
    kInteger,      // One field: the offset in the range or the code, with one more value for NULL if that fits.
    kWideInteger,  // The low and the high half.
    kFloating,     // The bits of a double, with one zero and one NaN.
    kInterval,     // The two halves of its length.
    kShortString,  // The two words of an inline StringRef.
    kLongString,   // No field, but a string column.
  };

  // Bits [shift, shift + bits) of a word hold a number from 0 to `greatest`.
  struct Field {
    std::uint64_t greatest = 0;
    unsigned bits = 0;
    unsigned shift = 0;
    std::size_t word = 0;
    bool opens_word = false;  // It is the first to be written.
  };

  // Under a NULL flag, the key's other fields are zero and its string is empty.
  struct Key {
    Form form = Form::kInteger;
    ColumnLayout layout;
    Int128 base = 0;
    std::optional<std::uint64_t> null_value;
    std::optional<std::size_t> valid_field;  // The NULL flag, which is 1 for a value.
    std::size_t first_field = 0;
    std::size_t string = 0;
  };

  class Packer;

  void add_key(const AggregateArgument& argument, bool pack_by_facts);
  void add_integer_fields(Key& key, const IntegerRange& range);
  void add_field(std::uint64_t greatest);
  void place_fields();

  Vector unpack(std::size_t field, Int128 base, Lane lane, const Vector* encoded, std::size_t count,
                Arena& arena) const;
  Vector decode_integer(const Key& key, const Vector* encoded, std::size_t count, Arena& arena) const;
  Vector decode_two_words(const Key& key, const Vector* encoded, std::size_t count, Arena& arena) const;

  std::vector<Key> keys_;
  std::vector<Field> fields_;
  std::size_t word_count_ = 0;
  std::size_t string_count_ = 0;
  std::optional<std::size_t> domain_;
};

// The integers of a flat vector, cut to 64 bits, with `replacement` in each NULL row.
Vector replace_nulls(Vector values, std::size_t count, std::uint64_t replacement, Arena& arena);

}  // namespace tiercel
