#include "gpu/codegen/keys.h"

#include <algorithm>
#include <bit>

#include "gpu/device/pipeline_arguments.h"

namespace tiercel::gpu {

KeyPart KeyPart::of(const Type& type, const ValueFacts& facts) {
  return {layout_of(type, facts), facts.dictionary ? IntegerRange{0, facts.dictionary->size - 1} : facts.range};
}

std::optional<KeyPacking> KeyPacking::plan(std::span<const KeyPart> parts) {
  KeyPacking packing;
  std::uint32_t used_bits = 0;
  for (const KeyPart& part : parts) {
    if (!is_integer_lane(part.layout.lane) || part.range.span() >> kKeyBits != 0) return std::nullopt;
    const std::uint64_t last = static_cast<std::uint64_t>(part.range.span()) + (part.layout.nullable ? 1 : 0);
    const auto bits = static_cast<std::uint32_t>(std::bit_width(last));
    if (used_bits + bits > kKeyBits) return std::nullopt;
    packing.fields_.push_back({part, used_bits, bits});
    packing.word_count_ = (last + 1) << used_bits;
    used_bits += bits;
  }
  return packing;
}

std::string KeyPacking::pack(KernelWriter& writer, std::span<const Scalar> values, bool checks) const {
  std::string word = "UInt64(0)";
  std::string allowed = "true";
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    const Scalar& value = values[i];
    const Form form = std::max(value.form == Form::kCode ? Form::kInt32 : value.form, form_of(field.part.range));
    const std::string min = writer.integer(form, field.part.range.min);
    const std::string offset =
        writer.let("auto", fmt::format("to_unsigned(wrapping_subtract({}, {}))", cast_to(form, value.value), min));

    std::string bits = fmt::format("UInt64({})", offset);
    std::string fits = checks ? fmt::format("({} < {})", offset, writer.constant("UInt64", field.null_code())) : "true";
    if (field.part.layout.nullable && value.nullable()) {
      bits = fmt::format("({} ? {} : {})", value.valid, bits, writer.constant("UInt64", field.null_code()));
      if (checks) fits = fmt::format("(!{} || {})", value.valid, fits);
    } else if (checks) {
      fits = both(value.valid, fits);
    }
    allowed = both(allowed, fits);
    word = i == 0 ? bits : fmt::format("{} | {} << {}", word, bits, writer.constant("UInt32", field.shift));
  }
  return writer.let("UInt64", allowed == "true" ? word : fmt::format("{} ? {} : kNoKey", allowed, word));
}

Scalar KeyPacking::unpack(KernelWriter& writer, std::string_view word, std::size_t part) const {
  const Field& field = fields_[part];
  const std::string shift = writer.constant("UInt32", field.shift);
  const std::string mask = writer.constant("UInt64", (std::uint64_t{1} << field.bits) - 1);
  const std::string bits = writer.let("UInt64", fmt::format("{} >> {} & {}", word, shift, mask));

  const Form form = form_of(field.part.range);
  Scalar scalar = {form_of(field.part.layout),
                   fmt::format("wrapping_add({}, {})", cast_to(form, bits), writer.integer(form, field.part.range.min)),
                   "true", field.part.layout.dictionary};
  if (field.part.layout.nullable) {
    scalar.valid = writer.let("bool", fmt::format("{} != {}", bits, writer.constant("UInt64", field.null_code())));
  }
  scalar.value = writer.let(type_name(form), scalar.or_zero());
  return scalar;
}

std::string write_key_hash(KernelWriter& writer, std::span<const Scalar> values, std::uint64_t hash_mask) {
  std::string hash = "0";
  for (const Scalar& value : values) {
    hash = writer.let("UInt64", fmt::format("core::combine_hashes({}, {} ? hash_of({}) : core::kNullHash)", hash,
                                            value.valid, value.value));
  }
  return writer.let("UInt64", fmt::format("{} >> 1 & {}", hash, writer.constant("UInt64", hash_mask)));
}

}  // namespace tiercel::gpu
