#include "formats/csv/csv_columns.h"

#include "formats/csv/csv_fields.h"
#include "formats/csv/csv_plain_values.h"
#include "types/vector_ops.h"

namespace tiercel::csv {
namespace {

using Basis = Reading::Basis;

constexpr std::size_t kMaxShownValueBytes = 60;

// Made only once a row is NULL.
class LazyValidity {
 public:
  LazyValidity(std::size_t row_count, Arena& arena) : row_count_(row_count), arena_(arena) {}

  void set_null(std::size_t row) {
    if (words_ == nullptr) {
      words_ = arena_.allocate<std::uint64_t>(mask_words(row_count_));
      fill_mask(words_, row_count_);
    }
    clear_bit(words_, row);
  }
  const std::uint64_t* words() const { return words_; }

 private:
  std::size_t row_count_;
  Arena& arena_;
  std::uint64_t* words_ = nullptr;
};

constexpr auto kNothingIsPlain = [](std::string_view /*text*/, auto& /*value*/) { return false; };

}  // namespace

ColumnParser::ColumnParser(const CsvLayout& layout, std::size_t column, MemoryPool& memory)
    : layout_(layout), column_(column), reading_(layout.readings[column]), memory_(memory) {
  for (const std::string& text : layout.table.dialect.null_texts) {
    null_sizes_ |= std::uint64_t{1} << text.size() % 64;
  }
}

Vector ColumnParser::read_text(const Rows& rows, const RowSelection& selection, Arena& arena) const {
  const RowIndex* selected = selected_rows(selection, arena);
  auto* values = arena.allocate<StringRef>(selection.count);
  LazyValidity validity(selection.count, arena);
  const Dialect& dialect = layout_.table.dialect;
  const char quote = dialect.quote.value_or(' ');
  const std::uint64_t special_sizes = dialect.trims_spaces ? ~std::uint64_t{0} : null_sizes_ | 1;
  const Rows::Column fields = rows.column(column_);
  for (std::size_t i = 0; i < selection.count; ++i) {
    std::string_view text = fields[selected[i]];
    if (((special_sizes >> text.size() % 64 & 1) != 0) | (*text.data() == quote) | (*text.data() == ' ')) [[unlikely]] {
      const auto value =
          reading_.is_never_null ? rows.field(selected[i], column_).text : rows.text_value(selected[i], column_);
      if (value) {
        text = *value;
      } else {
        validity.set_null(i);
      }
    }
    values[i] = StringRef::from_padded(text.data(), text.size());
  }
  return flat_vector(values, validity.words());
}

std::optional<std::string_view> ColumnParser::value_of(const Rows& rows, std::size_t row) const {
  return reading_.is_never_null ? rows.trimmed_field(row, column_) : rows.typed_value(row, column_);
}

void ColumnParser::check_basis(const Rows& rows) const {
  if (reading_.basis == Basis::kFirm || (reading_.basis != Basis::kTwoWays && !layout_.is_guess)) return;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::optional<std::string_view> text = value_of(rows, row);
    if (!text) continue;
    if (layout_.is_guess) throw error_in(rows, row, "is not settled by the file's first rows");
    if (!reads_two_ways(*text, reading_)) continue;
    if (reading_.type.is_numeric()) {
      throw error_in(rows, row, "may have a decimal mark or a thousands mark")
          .hint("give decimal_separator = ',' or '.', or make the column text with the option types");
    }
    const bool is_date = reading_.type == TypeId::kDate;
    throw error_in(rows, row, "reads both with the day first and with the month first, as do all its dates")
        .hint(is_date ? "give dateformat = '%d/%m/%Y' or '%m/%d/%Y'"
                      : "give a timestampformat, or just the order with dateformat = '%d/%m/%Y' or '%m/%d/%Y'");
  }
}

// `plain` is the quick way for the usual spelling, and `any` the general one.
template <typename T, typename Plain, typename Any>
Vector ColumnParser::parse_each(const Block& block, Plain plain, Any any) const {
  const std::size_t row_count = block.rows.size();
  T* values = block.arena.allocate<T>(row_count);
  LazyValidity validity(row_count, block.arena);
  const auto parse_slowly = [&](std::size_t row) __attribute__((noinline)) {
    const std::optional<std::string_view> text = value_of(block.rows, row);
    if (text && plain(*text, values[row])) return;
    const auto value = text ? any(*text, reading_) : std::nullopt;
    values[row] = static_cast<T>(value.value_or(0));
    if (!value) validity.set_null(row);
    if (text && !value) reject(block, row);
  };
  const Rows::Column fields = block.rows.column(column_);
  const bool may_be_plain = !has_null_like_value(layout_.table.dialect);
  for (std::size_t row = 0; row < row_count; ++row) {
    if (!may_be_plain || !plain(fields[row], values[row])) [[unlikely]] {
      parse_slowly(row);
    }
  }
  return flat_vector(values, validity.words());
}

Vector ColumnParser::parse_exact(const Block& block) const {
  const Type& type = reading_.type;
  if (!lane_range(Lane::kInt64).contains(type.range()))
    return parse_each<Int128>(block, kNothingIsPlain, parse_exact_field);
  const auto min = static_cast<std::int64_t>(type.range().min);
  const auto max = static_cast<std::int64_t>(type.range().max);
  if (type.is_integer()) {
    const auto plain = [=](std::string_view text, std::int64_t& value) {
      return parse_plain_integer(text, value) && value >= min && value <= max;
    };
    return parse_each<std::int64_t>(block, plain, parse_exact_field);
  }
  const auto plain = [max, mark = reading_.numbers.decimal_mark, scale = static_cast<std::size_t>(type.scale())](
                         std::string_view text, std::int64_t& value) {
    PlainNumber number;
    if (!parse_plain_number(text, mark, number) || scale - number.scale >= std::size(kPowersOfTen)) return false;
    if (__builtin_mul_overflow(number.digits, kPowersOfTen[scale - number.scale], &value) || value > max) return false;
    if (number.negative) value = -value;
    return true;
  };
  return parse_each<std::int64_t>(block, plain, parse_exact_field);
}

Vector ColumnParser::parse_moments(const Block& block) const {
  const Type& type = reading_.type;
  const bool is_plain = !reading_.format;
  if (type == TypeId::kDate) {
    const auto plain = [=](std::string_view text, std::int32_t& days) {
      return is_plain && parse_plain_date(text, days);
    };
    return parse_each<std::int32_t>(block, plain, parse_moment_field);
  }
  const bool is_zoned = type == TypeId::kTimestampTz;
  const bool counts_micros = is_plain && (is_zoned || type == TypeId::kTimestamp);
  const auto plain = [=](std::string_view text, std::int64_t& micros) {
    if (is_zoned) text.remove_suffix(text.ends_with('Z') ? 1 : text.ends_with("+00") ? 3 : 0);
    return counts_micros && parse_plain_timestamp(text, micros);
  };
  return parse_each<std::int64_t>(block, plain, parse_moment_field);
}

Vector ColumnParser::parse(const Rows& rows, std::uint64_t* sound, Arena& arena) {
  const Block block{rows, reading_.is_declared ? sound : nullptr, arena};
  const Type& type = reading_.type;
  if (type == TypeId::kBoolean) return parse_each<std::int8_t>(block, kNothingIsPlain, parse_boolean_field);
  if (type == TypeId::kTime) return parse_each<std::int64_t>(block, kNothingIsPlain, parse_time_field);
  if (type == TypeId::kFloat) return parse_each<float>(block, kNothingIsPlain, parse_floating_field);
  if (type == TypeId::kDouble) {
    const auto plain = [mark = reading_.numbers.decimal_mark](std::string_view text, double& value) {
      PlainNumber number;
      if (!parse_plain_number(text, mark, number)) return false;
      value = number.to_double();
      return true;
    };
    return parse_each<double>(block, plain, parse_floating_field);
  }
  if (type.is_integer() || type.id() == TypeId::kDecimal) return parse_exact(block);
  if (type == TypeId::kDate || type.is_timestamp()) return parse_moments(block);
  return cast_each(block);
}

Vector ColumnParser::cast_each(const Block& block) {
  if (!cast_) cast_ = std::make_unique<ColumnCast>(TypeId::kVarchar, reading_.type, memory_);
  const bool keeps_empty_text = reading_.type == TypeId::kBlob || reading_.type.id() == TypeId::kEnum;
  std::vector<VectorPiece> pieces;
  for (std::size_t first = 0; first < block.rows.size(); first += kBatchRows) {
    const std::size_t count = std::min(kBatchRows, block.rows.size() - first);
    const Vector texts = read_text(block.rows, RowSelection::range(first, count), block.arena);
    const Vector values = copy_vector((*cast_)(texts, count, block.arena), count, block.arena);
    for (std::size_t row = 0; row < count; ++row) {
      if (values.is_valid(row) || !texts.is_valid(row)) continue;
      if (keeps_empty_text || value_of(block.rows, first + row)) reject(block, first + row);
    }
    pieces.push_back({values, count});
  }
  Vector column = concatenate(pieces, {.lane = reading_.type.full_lane()}, block.arena);
  column.stable = false;
  return column;
}

void ColumnParser::reject(const Block& block, std::size_t row) const {
  if (block.sound != nullptr) return clear_bit(block.sound, row);
  const Type& type = reading_.type;
  const char* remedy = "correct the row, or give the column another type";
  if (type.is_numeric())
    remedy = "correct the row, give the file's nullstr, decimal_separator or thousands, or another type";
  if (type == TypeId::kDate) remedy = "correct the row, give the file's nullstr or dateformat, or another type";
  if (type.is_timestamp()) remedy = "correct the row, give the file's nullstr or timestampformat, or another type";
  throw error_in(block.rows, row, fmt::format("cannot be read as {}", type.name())).hint(remedy);
}

Error ColumnParser::error_in(const Rows& rows, std::size_t row, std::string_view problem) const {
  const std::string_view text = rows.trimmed_field(row, column_);
  const std::string value = text.size() <= kMaxShownValueBytes ? fmt::format("\"{}\"", text) : "the value";
  return rows.error_in(row, ErrorCode::kConversion,
                       fmt::format("{} in column \"{}\" {}", value, layout_.schema[column_].name, problem));
}

}  // namespace tiercel::csv
