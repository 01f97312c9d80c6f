#include "storage/table/value_records.h"

namespace tiercel {
namespace {

template <typename T>
constexpr bool kIsInteger = std::is_integral_v<T> || std::is_same_v<T, Int128>;

template <typename T>
void write_value(const T& value, RecordWriter& writer) {
  if constexpr (std::is_same_v<T, StringRef>) {
    writer.write_text(value.view());
  } else if constexpr (kIsInteger<T>) {
    writer.write_signed(value);
  } else {
    writer.write_raw(&value, sizeof(value));
  }
}

template <typename T>
T read_value(const IntegerRange& range, RecordReader& reader, Arena& arena) {
  if constexpr (std::is_same_v<T, StringRef>) {
    return copy_string(reader.read_raw(reader.read_unsigned(kMaxStringBytes)), arena);
  } else if constexpr (kIsInteger<T>) {
    const Int128 value = reader.read_signed();
    reader.expect(range.contains(value), "a value does not fit its type");
    return static_cast<T>(value);
  } else {
    T value;
    std::memcpy(&value, reader.read_raw(sizeof(value)).data(), sizeof(value));
    return value;
  }
}

}  // namespace

void write_values(const Type& type, Vector values, std::size_t count, RecordWriter& writer) {
  const bool has_nulls = values.validity != nullptr && count_set_bits(values.validity, count) != count;
  writer.write_bool(has_nulls);
  if (has_nulls) writer.write_raw(values.validity, (count + 7) / 8);
  dispatch_lane(type.full_lane(), [&]<typename T>(T) {
    for (std::size_t row = 0; row < count; ++row) {
      if (values.is_valid(row)) write_value(values.values<T>()[row], writer);
    }
  });
}

Vector read_values(const Type& type, std::size_t count, RecordReader& reader, Arena& arena) {
  std::uint64_t* validity = nullptr;
  if (reader.read_bool()) {
    validity = arena.allocate_zeroed<std::uint64_t>(mask_words(count));
    std::memcpy(validity, reader.read_raw((count + 7) / 8).data(), (count + 7) / 8);
  }
  const IntegerRange range = type.is_integral() ? type.range() : IntegerRange{};
  return dispatch_lane(type.full_lane(), [&]<typename T>(T) {
    T* values = arena.allocate_zeroed<T>(count);
    for (std::size_t row = 0; row < count; ++row) {
      if (validity == nullptr || test_bit(validity, row)) values[row] = read_value<T>(range, reader, arena);
    }
    return flat_vector(values, validity);
  });
}

}  // namespace tiercel
