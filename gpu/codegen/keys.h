// The keys of joins and groupings, as one word each: packed if the facts let them fit, and otherwise hashed.
#pragma once

#include "gpu/codegen/kernel_writer.h"

namespace tiercel::gpu {

struct KeyPart {
  ColumnLayout layout;  // If it is nullable, NULL is a value like any other. Otherwise a NULL matches nothing.
  IntegerRange range;   // Of the integers or the codes.

  static KeyPart of(const Type& type, const ValueFacts& facts);
};

class KeyPacking {
 public:
  // Nothing unless the parts are integers or codes, and fit a word together. With no parts, every key is 0.
  static std::optional<KeyPacking> plan(std::span<const KeyPart> parts);

  // Every word is below it.
  std::uint64_t word_count() const { return word_count_; }

  // Source text for the word. With `checks`, it is kNoKey for values that the parts do not allow.
  std::string pack(KernelWriter& writer, std::span<const Scalar> values, bool checks) const;
  Scalar unpack(KernelWriter& writer, std::string_view word, std::size_t part) const;

 private:
  struct Field {
    KeyPart part;
    std::uint32_t shift = 0;
    std::uint32_t bits = 0;

    std::uint64_t null_code() const { return static_cast<std::uint64_t>(part.range.span()) + 1; }
  };

  std::vector<Field> fields_;
  std::uint64_t word_count_ = 1;
};

// The word of values that cannot be packed. Codes hash as codes, so both sides of a join must agree in them.
std::string write_key_hash(KernelWriter& writer, std::span<const Scalar> values, std::uint64_t hash_mask);

}  // namespace tiercel::gpu
