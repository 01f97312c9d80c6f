#include "remote/postgres/row_decoder.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "common/error.h"
#include "remote/postgres/wire_values.h"
#include "types/core/calendar.h"
#include "types/text.h"

namespace tiercel::postgres {
namespace {

// The rows of a block are in the cache while each column is taken from them.
constexpr std::size_t kBlockRows = 256;
constexpr std::int32_t kNullSize = -1;
constexpr std::int32_t kEpochDays = 10'957;  // PostgreSQL counts from 2000.

[[noreturn]] void throw_malformed() { throw Error(ErrorCode::kIo, "PostgreSQL: a row is malformed"); }

[[noreturn]] void throw_unfit(const Column& column) {
  throw Error(ErrorCode::kConversion, "the PostgreSQL column \"{}\" has a value that {} cannot hold", column.field.name,
              column.field.type.name())
      .hint("cast it with postgres_query(), to text or to a numeric of up to 38 digits");
}

// Checks the sizes in a row, and returns its end.
const char* skip_row(const char* row, const char* end, std::size_t field_count) {
  if (end - row < 2 || load_big_endian<std::uint16_t>(row) != field_count) throw_malformed();
  row += 2;
  for (std::size_t field = 0; field < field_count; ++field) {
    if (end - row < 4) throw_malformed();
    const auto size = load_big_endian<std::int32_t>(row);
    if (size < kNullSize || size > end - row - 4) throw_malformed();
    row += 4 + std::max(size, 0);
  }
  return row;
}

// The greatest and the least value stand for the infinities.
template <typename T>
bool shift_epoch(T value, T epoch, T infinity, T& result) {
  if (value == std::numeric_limits<T>::max() || value == std::numeric_limits<T>::min()) {
    result = value > 0 ? infinity : -infinity;
    return true;
  }
  return !__builtin_add_overflow(value, epoch, &result) && result > -infinity && result < infinity;
}

bool decode_interval(std::string_view bytes, Interval& value) {
  if (bytes.size() != 16) return false;
  value.micros = load_big_endian<std::int64_t>(bytes.data());
  value.days = load_big_endian<std::int32_t>(bytes.data() + 8);
  value.months = load_big_endian<std::int32_t>(bytes.data() + 12);
  using Limits = std::numeric_limits<std::int32_t>;
  const bool is_infinite = value.days == value.months && (value.days == Limits::max() || value.days == Limits::min());
  return !is_infinite;
}

bool decode_uuid(std::string_view bytes, Int128& value) {
  if (bytes.size() != 16) return false;
  const std::uint64_t high = load_big_endian<std::uint64_t>(bytes.data()) ^ std::uint64_t{1} << 63;
  value = static_cast<Int128>(UInt128{high} << 64 | load_big_endian<std::uint64_t>(bytes.data() + 8));
  return true;
}

class ColumnDecoder {
 public:
  ColumnDecoder(const Column& column, std::size_t row_count, Arena& arena)
      : column_(column),
        lane_(column.field.type.full_lane()),
        values_(arena.allocate<std::byte>(row_count * lane_bytes(lane_))),
        validity_(arena.allocate<std::uint64_t>(mask_words(row_count))) {
    fill_mask(validity_, row_count);
  }

  // Decodes the field that each cursor is at, and moves the cursor past it.
  void decode_block(std::span<const char*> cursors, std::size_t first_row) {
    cursors_ = cursors;
    first_row_ = first_row;
    const Type& type = column_.field.type;
    switch (type.id()) {
      case TypeId::kBoolean:
        return decode_words<std::uint8_t, std::int8_t>(
            [](auto word, auto& value) { return (value = word != 0) == word; });
      case TypeId::kSmallInt:
        return copy_words<std::int16_t>();
      case TypeId::kInteger:
      case TypeId::kFloat:
        return type.is_floating() ? copy_words<std::int32_t, float>() : copy_words<std::int32_t>();
      case TypeId::kUInteger:
        return copy_words<std::uint32_t, std::int64_t>();
      case TypeId::kBigInt:
        return copy_words<std::int64_t>();
      case TypeId::kDouble:
        return column_.is_numeric ? decode_fields<double>(decode_double) : copy_words<std::int64_t, double>();
      case TypeId::kDecimal:
        return dispatch_integer_lane(lane_, [&]<typename T>(T) { decode_decimals<T>(type.precision(), type.scale()); });
      case TypeId::kInterval:
        return decode_fields<Interval>(decode_interval);
      case TypeId::kUuid:
        return decode_fields<Int128>(decode_uuid);
      case TypeId::kVarchar:
      case TypeId::kBlob:
        return decode_strings(type == TypeId::kBlob);
      default:
        return decode_times(type.id());
    }
  }

  Vector vector() const { return {.data = values_, .validity = has_null_ ? validity_ : nullptr, .lane = lane_}; }

 private:
  template <typename T, typename Decode>
  void decode_fields(Decode decode) {
    TIERCEL_CHECK(lane_of<T>() == lane_);
    T* value = static_cast<T*>(values_) + first_row_;
    for (const char*& cursor : cursors_) {
      const auto size = load_big_endian<std::int32_t>(cursor);
      cursor += 4;
      if (size == kNullSize) {
        *value = T{};
        clear_bit(validity_, static_cast<std::size_t>(value - static_cast<T*>(values_)));
        has_null_ = true;
      } else {
        if (!decode(std::string_view(cursor, static_cast<std::size_t>(size)), *value)) throw_unfit(column_);
        cursor += size;
      }
      ++value;
    }
  }

  template <typename Word, typename T = Word, typename Convert>
  void decode_words(Convert convert) {
    decode_fields<T>([&](std::string_view bytes, T& value) {
      return bytes.size() == sizeof(Word) && convert(load_big_endian<Word>(bytes.data()), value);
    });
  }

  template <typename Word, typename T = Word>
  void copy_words() {
    decode_words<Word, T>([](Word word, T& value) {
      if constexpr (std::is_floating_point_v<T>) {
        value = std::bit_cast<T>(word);
      } else {
        value = word;
      }
      return true;
    });
  }

  template <typename T>
  void decode_decimals(int precision, int scale) {
    decode_fields<T>([=](std::string_view bytes, T& value) {
      Int128 unscaled = 0;
      const bool fits = decode_decimal(bytes, precision, scale, unscaled);
      value = static_cast<T>(unscaled);
      return fits;
    });
  }

  void decode_strings(bool is_blob) {
    decode_fields<StringRef>([=](std::string_view bytes, StringRef& value) {
      value = StringRef(bytes);
      return is_blob || is_valid_utf8(bytes);
    });
  }

  void decode_times(TypeId type) {
    if (type == TypeId::kDate) {
      return decode_words<std::int32_t>([](std::int32_t days, std::int32_t& value) {
        return shift_epoch<std::int32_t>(days, kEpochDays, core::kInfiniteDate, value);
      });
    }
    decode_words<std::int64_t>([=](std::int64_t micros, std::int64_t& value) {
      value = micros;
      if (type == TypeId::kTime) return micros >= 0 && micros <= core::kMicrosPerDay;
      return shift_epoch<std::int64_t>(micros, kEpochDays * core::kMicrosPerDay, core::kInfiniteTimestamp, value);
    });
  }

  const Column& column_;
  Lane lane_;
  void* values_;
  std::uint64_t* validity_;
  bool has_null_ = false;
  std::span<const char*> cursors_;
  std::size_t first_row_ = 0;
};

}  // namespace

std::vector<Vector> decode_rows(std::string_view rows, std::size_t row_count, std::span<const Column> columns,
                                Arena& arena) {
  std::vector<ColumnDecoder> decoders;
  decoders.reserve(columns.size());
  for (const Column& column : columns) decoders.emplace_back(column, row_count, arena);
  const char* row = rows.data();
  const char* const end = row + rows.size();
  const char* cursors[kBlockRows];
  for (std::size_t first = 0; first < row_count; first += kBlockRows) {
    const std::span<const char*> block(cursors, std::min(kBlockRows, row_count - first));
    for (const char*& cursor : block) cursor = std::exchange(row, skip_row(row, end, columns.size())) + 2;
    for (ColumnDecoder& decoder : decoders) decoder.decode_block(block, first);
  }
  if (row != end) throw_malformed();
  std::vector<Vector> vectors;
  for (const ColumnDecoder& decoder : decoders) vectors.push_back(decoder.vector());
  return vectors;
}

}  // namespace tiercel::postgres
