#include "formats/csv/csv_cells.h"

#include <algorithm>
#include <locale>

#include "common/error.h"
#include "formats/csv/csv_plain_values.h"
#include "types/core/date_arithmetic.h"
#include "types/text.h"
#include "types/vector_ops.h"

namespace tiercel::csv {
namespace {

constexpr std::uint64_t kEightDigits = 100'000'000;

// The eight digits of a number below 10^8, first digit in the lowest byte, each as its value.
[[gnu::always_inline]] inline std::uint64_t split_digits(std::uint32_t value) {
  const std::uint64_t fours = value / 10'000 | std::uint64_t{value % 10'000} << 32;
  const std::uint64_t hundreds = fours * 10'486 >> 20 & 0x0000007f0000007f;
  const std::uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  const std::uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
  return tens | (twos - tens * 10) << 8;
}

// Writes eight bytes, of which the first `count` matter.
char* store_digits(std::uint64_t digits, std::size_t count, char* out) {
  digits ^= kEveryByte * '0';
  std::memcpy(out, &digits, sizeof(digits));
  return out + count;
}

// As a cast spells an integer or a decimal, if it has at most eight digits. Otherwise it returns null.
char* write_short_number(std::int64_t value, std::size_t scale, char* out) {
  const std::uint64_t magnitude = value < 0 ? 0 - static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
  if (magnitude >= kEightDigits) return nullptr;
  *out = '-';
  out += value < 0 ? 1 : 0;
  const std::uint64_t digits = split_digits(static_cast<std::uint32_t>(magnitude));
  const std::size_t zero_count = std::countr_zero(digits | std::uint64_t{1} << 8 * (7 - scale)) / 8;
  out = store_digits(digits >> 8 * zero_count, 8 - scale - zero_count, out);
  if (scale == 0) return out;
  *out = '.';
  return store_digits(digits >> 8 * (8 - scale), scale, out + 1);
}

char* write_by_format(const TimeFormat& format, const Type& type, std::int64_t value, char* out) {
  const bool is_date = type == TypeId::kDate;
  if (is_date ? !core::is_finite_date(value) : !core::is_finite_timestamp(value)) return nullptr;
  if (is_date) return format.write({value, 0}, false, out);
  const std::int64_t nanos_per_tick = type == TypeId::kTimestampNs ? 1 : 1000;
  const std::int64_t ticks_per_day = core::kMicrosPerDay * 1000 / nanos_per_tick;
  const std::int64_t days = core::floor_divide(value, ticks_per_day);
  return format.write({days, (value - days * ticks_per_day) * nanos_per_tick}, type == TypeId::kTimestampTz, out);
}

// Calls write(value, out) for each row that is not NULL.
template <typename T, typename Write>
void write_each(const Vector& column, std::span<Cell> cells, std::size_t max_bytes, Arena& arena, Write write) {
  const T* values = column.values<T>();
  char* out = arena.allocate<char>(cells.size() * max_bytes);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (column.validity != nullptr && !test_bit(column.validity, row)) continue;
    char* end = write(values[row], out);
    cells[row] = {std::exchange(out, end), end};
  }
}

bool is_text(const Type& type) { return type == TypeId::kVarchar || type == TypeId::kJson; }

bool is_written_directly(const Type& type) {
  return is_text(type) || type.is_numeric() || type.is_timestamp() || type == TypeId::kDate || type == TypeId::kTime ||
         type == TypeId::kBoolean;
}

}  // namespace

Quoting::Quoting(const WriteOptions& options, std::size_t column_count)
    : options_(options), column_count_(column_count), null_text_(options.dialect.null_texts.front()) {
  const Dialect& dialect = options.dialect;
  // A reader may take # for a comment, and may try any usual delimiter where a row does not show its own.
  std::string specials = column_count == 1 || options.escapes_formulas ? "\n\r,;\t|" : "\n\r#";
  specials += dialect.delimiter.substr(0, 1);
  if (dialect.quote) specials += *dialect.quote;
  specials.resize(kSpecialCount, '\n');
  for (std::size_t i = 0; i < kSpecialCount; ++i) specials_[i] = Bytes{} + specials[i];
  const auto is_in_values = [](char byte) {
    return std::isalnum(byte, std::locale::classic()) ||
           std::string_view("+-.:() ").find(byte) != std::string_view::npos;
  };
  may_affect_values_ = std::ranges::any_of(specials, is_in_values) || !null_text_.empty();
  null_text_.resize(null_text_.size() + kSimdPadding);
}

bool Quoting::has_special_byte(std::string_view text) const {
  constexpr Bytes kPositions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  Bytes found{};
  for (std::size_t first = 0; first < text.size(); first += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, text.data() + first, sizeof(Bytes));
    Bytes matches{};
#pragma GCC unroll 8
    for (const Bytes& special : specials_) matches |= static_cast<Bytes>(bytes == special);
    found |= matches & static_cast<Bytes>(kPositions < static_cast<char>(std::min(text.size() - first, sizeof(Bytes))));
  }
  return std::bit_cast<UInt128>(found) != 0;
}

Cell Quoting::apply(std::string_view text, bool always, Arena& arena) const {
  // A reader may take a space after each delimiter for padding, and a quote after spaces is special anyway.
  const bool needs_quotes = always || has_special_byte(text) || text == null_cell() || text.empty() ||
                            text.front() == ' ' || (column_count_ == 1 && text.front() == '#');
  return needs_quotes ? quote(text, arena) : text;
}

Cell Quoting::apply_to_text(std::string_view text, bool always, Arena& arena) const {
  if (options_.escapes_formulas) {
    const std::size_t first = text.find_first_not_of(' ');
    if (first != text.npos && std::string_view("=+-@\t\r\n").find(text[first]) != text.npos) {
      char* marked = arena.allocate_text(text.size() + 1);
      *marked = '\'';
      text = {marked, std::ranges::copy(text, marked + 1).out};
      always = true;
    }
  }
  return apply(text, always, arena);
}

Cell Quoting::quote(std::string_view text, Arena& arena) const {
  const Dialect& dialect = options_.dialect;
  if (!dialect.quote) {
    const bool has_delimiter = !dialect.delimiter.empty() && text.find(dialect.delimiter) != text.npos;
    if (column_count_ == 1 || (!has_delimiter && text.find_first_of("\r\n") == text.npos)) return text;
    throw Error(ErrorCode::kInvalidArgument,
                "text with a delimiter or a line end in it cannot be written without quotes")
        .hint("leave out QUOTE '', or choose another delimiter");
  }
  const char quote = *dialect.quote;
  const char escape = dialect.escape.value_or(quote);
  const bool is_plain = text.find(quote) == text.npos && (escape == quote || text.find(escape) == text.npos);
  char* const begin = arena.allocate_text((is_plain ? 1 : 2) * text.size() + 2);
  char* out = begin;
  *out++ = quote;
  if (is_plain) out = std::ranges::copy(text, out).out;
  for (const char byte : is_plain ? std::string_view() : text) {
    if (byte == quote || byte == escape) *out++ = escape;
    *out++ = byte;
  }
  *out++ = quote;
  return {begin, out};
}

CellWriter::CellWriter(Type type, bool is_always_quoted, const WriteOptions& options, const Quoting& quoting,
                       MemoryPool& memory)
    : type_(std::move(type)), is_always_quoted_(is_always_quoted), quoting_(quoting), dictionary_arena_(memory) {
  if (type_ == TypeId::kDate && options.date_format) format_ = &options.date_format->format;
  if (type_.is_timestamp() && options.timestamp_format) format_ = &options.timestamp_format->format;
  if (type_ == TypeId::kDate) known_dates_.resize(kKnownDateCount);
  if (!is_written_directly(type_)) cast_ = std::make_unique<ColumnCast>(type_, TypeId::kVarchar, memory);
}

const Cell* CellWriter::write(const Vector& column, std::size_t row_count, Arena& arena) {
  // Without quotes a cell can fail, and an entry that no row uses must not.
  const bool has_few_entries = column.is_dictionary() && column.dictionary->size <= kBatchRows && quoting_.has_quote();
  if (has_few_entries) return write_dictionary(column, row_count, arena);
  return write_flat(column, row_count, arena);
}

const Cell* CellWriter::write_dictionary(const Vector& column, std::size_t row_count, Arena& arena) {
  const Dictionary& dictionary = *column.dictionary;
  if (dictionary_id_ != dictionary.id) {
    dictionary_id_ = 0;
    dictionary_arena_.reset();
    dictionary_cells_ = write_flat(dictionary.values, dictionary.size, dictionary_arena_);
    dictionary_id_ = dictionary.id;
  }
  const auto* codes = to_lane(column.codes(), row_count, Lane::kInt32, arena).values<std::int32_t>();
  Cell* cells = arena.allocate<Cell>(row_count);
  for (std::size_t row = 0; row < row_count; ++row) {
    cells[row] = column.is_valid(row) ? dictionary_cells_[codes[row]] : quoting_.null_cell();
  }
  return cells;
}

Cell* CellWriter::write_flat(const Vector& column, std::size_t row_count, Arena& arena) {
  const Vector flat = flatten(cast_ ? (*cast_)(column, row_count, arena) : column, row_count, arena);
  const std::span cells(arena.allocate<Cell>(row_count), row_count);
  if (flat.validity != nullptr) std::ranges::fill(cells, quoting_.null_cell());
  if (flat.lane == Lane::kString) {
    write_texts(flat, cells, arena);
    return cells.data();
  }
  write_values(flat, cells, arena);
  if (is_always_quoted_ || format_ != nullptr || quoting_.may_affect_values()) {
    for (std::size_t row = 0; row < row_count; ++row) {
      if (flat.is_valid(row)) cells[row] = quoting_.apply(cells[row], is_always_quoted_, arena);
    }
  }
  return cells.data();
}

void CellWriter::write_texts(const Vector& column, std::span<Cell> cells, Arena& arena) const {
  auto* texts = arena.allocate<StringRef>(cells.size());
  std::copy_n(column.values<StringRef>(), cells.size(), texts);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (!column.is_valid(row)) continue;
    // The bytes of a long string need have no padding where they are.
    if (!texts[row].is_inline()) texts[row] = copy_string(texts[row].view(), arena);
    cells[row] = quoting_.apply_to_text(texts[row].view(), is_always_quoted_, arena);
  }
}

// A column's dates are few and repeat, so each is spelled once. It returns null for one with a long year.
char* CellWriter::write_known_date(std::int64_t days, char* out) {
  KnownDate& known = known_dates_[static_cast<std::size_t>(days) % kKnownDateCount];
  if (known.days != days) [[unlikely]] {
    if (format_integral(type_, days, out) != out + sizeof(known.text)) return nullptr;
    known.days = static_cast<std::int32_t>(days);
    std::memcpy(known.text, out, sizeof(known.text));
  }
  std::memcpy(out, known.text, sizeof(known.text));
  return out + sizeof(known.text);
}

void CellWriter::write_values(const Vector& column, std::span<Cell> cells, Arena& arena) {
  if (type_ == TypeId::kDouble) return write_each<double>(column, cells, kMaxFormattedBytes, arena, format_double);
  if (type_ == TypeId::kFloat) return write_each<float>(column, cells, kMaxFormattedBytes, arena, format_float);
  const auto write_any = [this](Int128 value, char* out) { return format_integral(type_, value, out); };
  if (column.lane == Lane::kInt128 && type_.is_numeric())
    return write_each<Int128>(column, cells, kMaxFormattedBytes, arena, write_any);
  const Vector words = to_lane(column, cells.size(), Lane::kInt64, arena);
  const auto write_trying = [&](std::size_t max_bytes, auto write) {
    write_each<std::int64_t>(words, cells, max_bytes, arena, [&](std::int64_t value, char* out) {
      char* end = write(value, out);
      return end != nullptr ? end : write_any(value, out);
    });
  };
  const auto scale = static_cast<std::size_t>(type_.scale());
  if (format_ != nullptr) {
    write_trying(kMaxFormattedBytes + format_->max_bytes(),
                 [&](std::int64_t value, char* out) { return write_by_format(*format_, type_, value, out); });
  } else if (type_ == TypeId::kDate) {
    write_trying(kMaxFormattedBytes, [this](std::int64_t days, char* out) { return write_known_date(days, out); });
  } else if (type_.is_integer() || (type_.is_numeric() && scale < 8 && type_.precision() > type_.scale())) {
    write_trying(kMaxFormattedBytes,
                 [=](std::int64_t value, char* out) { return write_short_number(value, scale, out); });
  } else {
    write_each<std::int64_t>(words, cells, kMaxFormattedBytes, arena, write_any);
  }
}

}  // namespace tiercel::csv
