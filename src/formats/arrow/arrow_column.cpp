#include "formats/arrow/arrow_column.h"

#include "common/error.h"
#include "formats/float16.h"
#include "types/core/date_arithmetic.h"
#include "types/mask_bits.h"
#include "types/text.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using enum ArrowLayout;

[[noreturn]] void throw_malformed(std::string_view problem) { throw Error(ErrorCode::kInvalidArgument, "{}", problem); }

// Arrow only recommends alignment.
template <typename T>
T load(const void* values, std::size_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(values) + index * sizeof(T), sizeof(T));
  return value;
}

const std::uint64_t* read_bits(const void* bitmap, std::size_t first, std::size_t count, Arena& arena) {
  const std::size_t skipped = first % 8;
  auto* words = arena.allocate_zeroed<std::uint64_t>(mask_words(skipped + count));
  std::memcpy(words, static_cast<const char*>(bitmap) + first / 8, (skipped + count + 7) / 8);
  if (skipped == 0) return words;
  auto* shifted = arena.allocate_zeroed<std::uint64_t>(mask_words(count));
  copy_bits(words, skipped, count, shifted, 0);
  return shifted;
}

class RowsReader {
 public:
  RowsReader(const ArrowFormat& format, const ArrowArray& array, std::size_t first, std::size_t count, Arena& arena)
      : format_(format),
        array_(array),
        values_(static_cast<const char*>(array.buffers[1])),
        first_(static_cast<std::size_t>(array.offset) + first),
        end_of_array_(static_cast<std::size_t>(array.offset + array.length)),
        count_(count),
        arena_(arena),
        validity_(read_arrow_validity(array, first, count, arena)) {}

  Vector read() const {
    switch (format_.layout) {
      case kBits:
        return booleans();
      case kSigned:
        return signed_integers();
      case kUnsigned:
        return unsigned_integers();
      case kFloating:
        if (format_.width != 2) return as_they_are(format_.type.full_lane());
        return each([&](std::size_t row) { return float_from_float16(load<std::uint16_t>(values_, row)); });
      case kDuration:
        return each([&](std::size_t row) { return Interval{0, 0, rescaled(load<std::int64_t>(values_, row))}; });
      case kInterval:
        return each([&](std::size_t row) { return interval(row); });
      case kUuid:
        return each([&](std::size_t row) { return uuid(row); });
      case kFixedBytes:
        return each([&](std::size_t row) { return fixed_bytes(row); });
      case kOffsets:
        return format_.width == 4 ? strings<std::int32_t>() : strings<std::int64_t>();
      default:
        return each([&](std::size_t row) {
          const std::optional<StringRef> plain = short_plain_string(row);
          return plain ? *plain : viewed_string(row);
        });
    }
  }

 private:
  // What lies under a NULL is never looked at.
  Vector each(const auto& convert) const {
    using T = decltype(convert(first_));
    T* out = arena_.allocate<T>(count_);
    for (std::size_t i = 0; i < count_; ++i) {
      out[i] = validity_ == nullptr || test_bit(validity_, i) ? convert(first_ + i) : T{};
    }
    return flat_vector(out, validity_);
  }

  Vector as_they_are(Lane lane) const {
    const std::size_t width = format_.width;
    const void* data = values_ + first_ * width;
    const bool is_padded = format_.is_padded || (end_of_array_ - first_ - count_) * width >= kSimdPadding;
    if (!is_padded || reinterpret_cast<std::uintptr_t>(data) % width != 0) {
      data = std::memcpy(arena_.allocate<std::byte>(count_ * width), data, count_ * width);
    }
    return {.data = data, .validity = validity_, .lane = lane};
  }

  Vector booleans() const {
    auto* bytes = arena_.allocate<std::int8_t>(count_);
    mask_to_bytes(read_bits(values_, first_, count_, arena_), count_, bytes);
    return flat_vector(bytes, validity_);
  }

  Vector signed_integers() const {
    const auto lane = static_cast<Lane>(std::countr_zero(format_.width));
    const auto ticks = [&](std::size_t row) {
      return rescaled(lane == Lane::kInt32 ? load<std::int32_t>(values_, row) : load<std::int64_t>(values_, row));
    };
    const Vector values = format_.width > sizeof(Int128)          ? each([&](std::size_t row) { return low_half(row); })
                          : format_.multiplier == format_.divisor ? as_they_are(lane)
                                                                  : each(ticks);
    if (format_.type.is_integer()) return values;
    const IntegerRange found = measure_range(values, count_);
    if (!found.empty() && !format_.type.range().contains(found)) throw_out_of_range();
    return values;
  }

  // Of 256 bits, whose other half may only repeat the sign.
  Int128 low_half(std::size_t row) const {
    const auto low = load<Int128>(values_, 2 * row);
    if (load<Int128>(values_, 2 * row + 1) != low >> 127) throw_out_of_range();
    return low;
  }

  template <typename Unsigned, typename Wider>
  Vector widened() const {
    return each([&](std::size_t row) -> Wider { return load<Unsigned>(values_, row); });
  }

  Vector unsigned_integers() const {
    if (format_.width == 1) return widened<std::uint8_t, std::int16_t>();
    if (format_.width == 2) return widened<std::uint16_t, std::int32_t>();
    return format_.width == 4 ? widened<std::uint32_t, std::int64_t>() : widened<std::uint64_t, Int128>();
  }

  std::int64_t rescaled(std::int64_t ticks) const {
    if (format_.type.is_timestamp()) {
      if (!core::is_finite_timestamp(ticks)) return ticks;
      if (format_.divisor != 1) return core::nanos_to_micros(ticks);
      const auto micros = core::finite_timestamp(Int128{ticks} * format_.multiplier);
      if (!micros.ok()) throw_out_of_range();
      return micros.value;
    }
    if (format_.divisor != 1) return ticks / format_.divisor - (ticks % format_.divisor < 0 ? 1 : 0);
    if (__builtin_mul_overflow(ticks, format_.multiplier, &ticks)) throw_out_of_range();
    return ticks;
  }

  Interval interval(std::size_t row) const {
    const char* fields = values_ + row * format_.width;
    const auto first = load<std::int32_t>(fields, 0);
    if (format_.width == 4) return {first, 0, 0};
    const auto second = load<std::int32_t>(fields, 1);
    if (format_.width == 8) return {0, first, std::int64_t{second} * 1000};
    return {first, second, load<std::int64_t>(fields, 1) / 1000};
  }

  Int128 uuid(std::size_t row) const {
    const std::uint64_t high = __builtin_bswap64(load<std::uint64_t>(values_, 2 * row)) ^ std::uint64_t{1} << 63;
    return static_cast<Int128>(UInt128{high} << 64 | __builtin_bswap64(load<std::uint64_t>(values_, 2 * row + 1)));
  }

  // Bytes [begin, end) of a buffer that has `size`.
  StringRef string(const void* buffer, std::int64_t begin, std::int64_t end, std::int64_t size) const {
    if (begin < 0 || end < begin || end > size) throw_malformed("a string lies outside its buffer");
    if (begin == end) return {};
    if (buffer == nullptr) throw_malformed("a buffer is missing");
    const std::string_view bytes(static_cast<const char*>(buffer) + begin, static_cast<std::size_t>(end - begin));
    if (bytes.size() > kMaxStringBytes) {
      throw Error(ErrorCode::kLimitExceeded, "a value has at most {} bytes, not {}", kMaxStringBytes, bytes.size());
    }
    if (format_.type == TypeId::kVarchar && !is_valid_utf8(bytes)) {
      throw Error(ErrorCode::kConversion, "a string is not valid UTF-8");
    }
    const bool is_padded = format_.is_padded || static_cast<std::size_t>(size - end) >= kSimdPadding;
    return is_padded ? StringRef::from_padded(bytes.data(), bytes.size()) : copy_string(bytes, arena_);
  }

  StringRef fixed_bytes(std::size_t row) const {
    const auto start_of = [&](std::size_t index) { return static_cast<std::int64_t>(index * format_.width); };
    return string(values_, start_of(row), start_of(row + 1), start_of(end_of_array_));
  }

  // Checks all the rows at once, NULLs included. If anything is amiss, they have to be looked at one by one.
  template <typename Offset>
  std::optional<Vector> sound_strings(std::int64_t size) const {
    const auto* text = static_cast<const char*>(array_.buffers[2]);
    const std::int64_t first = load<Offset>(values_, first_);
    const std::int64_t last = load<Offset>(values_, first_ + count_);
    if (text == nullptr || first < 0 || last < first || last > size || last - first > std::int64_t{kMaxStringBytes}) {
      return std::nullopt;
    }
    const auto bytes = static_cast<std::size_t>(last - first);
    text += first;
    if (!format_.is_padded && static_cast<std::size_t>(size - last) < kSimdPadding) {
      text = static_cast<const char*>(std::memcpy(arena_.allocate<char>(bytes), text, bytes));
    }
    auto* out = arena_.allocate<StringRef>(count_);
    bool splits_character = false;
    std::int64_t begin = first;
    for (std::size_t i = 0; i < count_; ++i) {
      const std::int64_t end = load<Offset>(values_, first_ + i + 1);
      if (end < begin || end > last) return std::nullopt;
      out[i] = StringRef::from_padded(text + (begin - first), static_cast<std::size_t>(end - begin));
      splits_character |= (out[i].head_word() >> 32 & 0xc0) == 0x80;
      begin = end;
    }
    const bool is_text = format_.type == TypeId::kVarchar;
    if (is_text && (splits_character || !is_valid_utf8({text, bytes}))) return std::nullopt;
    return flat_vector(out, validity_);
  }

  template <typename Offset>
  Vector strings() const {
    const auto size = load<Offset>(values_, end_of_array_);
    if (const std::optional<Vector> sound = sound_strings<Offset>(size)) return *sound;
    return each([&](std::size_t row) {
      return string(array_.buffers[2], load<Offset>(values_, row), load<Offset>(values_, row + 1), size);
    });
  }

  // Most views are inline and need no closer look at their UTF-8. Their unused bytes are not trusted to be zero.
  std::optional<StringRef> short_plain_string(std::size_t row) const {
    const char* view = values_ + row * sizeof(StringRef);
    const auto size = load<std::uint32_t>(view, 0);
    if (size > StringRef::kInlineBytes) return std::nullopt;
    const StringRef text = StringRef::from_padded(view + 4, size);
    const bool is_ascii = ((text.head_word() | text.tail_word()) & 0x8080'8080'8080'8080) == 0;
    return is_ascii ? std::optional(text) : std::nullopt;
  }

  // A view is a size, and then either the bytes or a prefix, a buffer and an offset. The last buffer has their sizes.
  StringRef viewed_string(std::size_t row) const {
    const char* view = values_ + row * format_.width;
    const std::int64_t size = load<std::int32_t>(view, 0);
    if (size <= std::int64_t{StringRef::kInlineBytes}) return string(view + 4, 0, size, size);
    const auto buffer = load<std::uint32_t>(view, 2);
    const std::int64_t offset = load<std::int32_t>(view, 3);
    const void* sizes = array_.buffers[array_.n_buffers - 1];
    if (buffer >= array_.n_buffers - 3 || sizes == nullptr)
      throw_malformed("a string lies in a buffer that is missing");
    return string(array_.buffers[2 + buffer], offset, offset + size, load<std::int64_t>(sizes, buffer));
  }

  [[noreturn]] void throw_out_of_range() const {
    throw Error(ErrorCode::kOutOfRange, "a value is out of range for {}", format_.type.name());
  }

  const ArrowFormat& format_;
  const ArrowArray& array_;
  const char* values_;
  std::size_t first_;  // Both count from the start of the buffers.
  std::size_t end_of_array_;
  std::size_t count_;
  Arena& arena_;
  const std::uint64_t* validity_;
};

// Views have this many or more.
std::int64_t buffer_count(ArrowLayout layout) {
  if (layout == kOffsets || layout == kViews || layout == kListView) return 3;
  return layout == kFixedList || layout == kStruct || layout == kSparseUnion ? 1 : 2;
}

}  // namespace

void check_arrow_array(const ArrowFormat& format, const ArrowArray* array, std::size_t row_count) {
  if (array == nullptr || array->release == nullptr) throw_malformed("the array is missing or released");
  if (array->length < 0 || array->length > kMaxArrowRows || array->offset < 0 || array->offset > kMaxArrowRows) {
    throw_malformed("the array's length or offset is out of range");
  }
  if (static_cast<std::size_t>(array->length) < row_count) throw_malformed("the array is shorter than its batch");
  if (format.layout == kNull || array->length == 0) return;
  const std::int64_t count = buffer_count(format.layout);
  if ((format.layout == kViews ? array->n_buffers < count : array->n_buffers != count) || array->buffers == nullptr) {
    throw_malformed("the array has the wrong number of buffers");
  }
  const bool needs_first = format.is_union() || array->null_count > 0;
  const bool needs_second = count > 1 && (format.layout != kFixedBytes || format.width != 0);
  if ((needs_first && array->buffers[0] == nullptr) || (needs_second && array->buffers[1] == nullptr) ||
      (format.layout == kListView && array->buffers[2] == nullptr)) {
    throw_malformed("a buffer is missing");
  }
}

const std::uint64_t* read_arrow_validity(const ArrowArray& array, std::size_t first, std::size_t count, Arena& arena) {
  if (array.null_count == 0 || array.buffers[0] == nullptr) return nullptr;
  const std::uint64_t* bits = read_bits(array.buffers[0], static_cast<std::size_t>(array.offset) + first, count, arena);
  return count_set_bits(bits, count) == count ? nullptr : bits;
}

Vector read_arrow_array(const ArrowFormat& format, const ArrowArray& array, std::size_t first, std::size_t count,
                        Arena& arena) {
  if (format.layout == kNull) return null_vector(Lane::kInt8);
  return RowsReader(format, array, first, count, arena).read();
}

}  // namespace tiercel
