#include "formats/json/json_spelling.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "types/core/date_arithmetic.h"
#include "types/text.h"
#include "types/vector_ops.h"

namespace tiercel::json {
namespace {

constexpr std::size_t kMaxEscapeBytes = 6;
constexpr std::size_t kChunkBytes = 32 << 10;

bool needs_escape(char c) { return static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\'; }

std::size_t count_escapes(std::string_view text) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  const auto has_byte_below = [](std::uint64_t word, unsigned limit) {
    return (word - kOnes * limit) & ~word & kOnes << 7;
  };
  for (std::uint64_t word = 0; text.size() >= sizeof(word); text.remove_prefix(sizeof(word))) {
    std::memcpy(&word, text.data(), sizeof(word));
    if ((has_byte_below(word, ' ') | has_byte_below(word ^ kOnes * '"', 1) | has_byte_below(word ^ kOnes * '\\', 1)) !=
        0)
      break;
  }
  return static_cast<std::size_t>(std::ranges::count_if(text, needs_escape));
}

char* write_escaped(std::string_view text, char* out) {
  constexpr std::string_view kShortened = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  for (const char c : text) {
    if (!needs_escape(c)) {
      *out++ = c;
    } else if (const std::size_t found = kShortened.find(c); found != std::string_view::npos) {
      *out++ = '\\';
      *out++ = kLetters[found];
    } else {
      out = fmt::format_to(out, "\\u{:04x}", static_cast<int>(c));
    }
  }
  return out;
}

// Spells one value after another into the arena.
class Speller {
 public:
  explicit Speller(Arena& arena) : arena_(arena) {}

  // write(out) writes at most so many bytes, and returns their end.
  std::string_view spell(std::size_t max_bytes, const auto& write) {
    if (max_bytes > static_cast<std::size_t>(end_ - next_)) {
      next_ = arena_.allocate<char>(std::max(max_bytes, kChunkBytes));
      end_ = next_ + std::max(max_bytes, kChunkBytes);
    }
    const char* begin = std::exchange(next_, write(next_));
    return {begin, next_};
  }
  std::string_view literal(std::string_view text) {
    return spell(text.size(), [&](char* out) { return std::copy_n(text.data(), text.size(), out); });
  }
  std::string_view in_quotes(std::size_t max_bytes, const auto& write) {
    return spell(max_bytes + 2, [&](char* out) {
      *out = '"';
      out = write(out + 1);
      *out = '"';
      return out + 1;
    });
  }
  std::string_view string(std::string_view text) {
    const std::size_t escape_count = count_escapes(text);
    return in_quotes(text.size() + escape_count * kMaxEscapeBytes, [&](char* out) {
      return escape_count == 0 ? std::copy_n(text.data(), text.size(), out) : write_escaped(text, out);
    });
  }

 private:
  Arena& arena_;
  char* next_ = nullptr;
  char* end_ = nullptr;
};

class ColumnSpeller {
 public:
  ColumnSpeller(const Type& type, Vector values, std::size_t row_count, Arena& arena)
      : type_(type), values_(values), row_count_(row_count), arena_(arena), speller_(arena) {}

  const std::string_view* spell(const TimeFormats& formats) {
    if (type_ == TypeId::kDate && formats.date) return moments(*formats.date);
    if (type_.is_timestamp() && formats.timestamp) return moments(*formats.timestamp);
    if (type_.is_integer() && values_.value_lane() <= Lane::kInt64) {
      return each<std::int64_t>([&](std::int64_t value) {
        return speller_.spell(kMaxFormattedBytes,
                              [&](char* out) { return std::to_chars(out, out + kMaxFormattedBytes, value).ptr; });
      });
    }
    switch (type_.id()) {
      case TypeId::kFloat:
        return floats<float>(format_float);
      case TypeId::kDouble:
        return floats<double>(format_double);
      case TypeId::kInterval:
        return each<Interval>([&](Interval value) {
          return speller_.in_quotes(kMaxFormattedBytes, [&](char* out) { return format_interval(value, out); });
        });
      case TypeId::kEnum:
        return each<std::int64_t>(
            [&](std::int64_t label) { return speller_.string(type_.labels()[static_cast<std::size_t>(label)]); });
      case TypeId::kVarchar:
        return each<StringRef>([&](const StringRef& text) { return speller_.string(text.view()); });
      case TypeId::kBlob:
        return each<StringRef>([&](const StringRef& bytes) { return speller_.string(format_blob(bytes.view())); });
      case TypeId::kJson:
        return each<StringRef>([&](const StringRef& text) { return on_one_line(text.view()); });
      default:
        return each<Int128>([&](Int128 value) { return integral(value); });
    }
  }

 private:
  template <typename T>
  const std::string_view* each(const auto& spell_one) {
    const Vector flat = to_lane(values_, row_count_, lane_of<T>(), arena_);
    const std::string_view null = speller_.literal("null");
    auto* texts = arena_.allocate<std::string_view>(row_count_);
    for (std::size_t row = 0; row < row_count_; ++row)
      texts[row] = flat.is_valid(row) ? spell_one(flat.values<T>()[row]) : null;
    return texts;
  }

  template <typename T>
  const std::string_view* floats(char* (*format)(T, char*)) {
    return each<T>([&](T value) {
      if (!std::isfinite(value))
        return speller_.literal(std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
      return speller_.spell(kMaxFormattedBytes, [&](char* out) { return format(value, out); });
    });
  }

  std::string_view integral(Int128 value) {
    const auto write = [&](char* out) { return format_integral(type_, value, out); };
    if (!type_.is_numeric() && type_ != TypeId::kBoolean && type_ != TypeId::kUHugeInt) {
      return speller_.in_quotes(kMaxFormattedBytes, write);
    }
    return speller_.spell(kMaxFormattedBytes + 1, [&](char* out) {
      char* end = write(out);
      // DECIMAL(2,2) spells a half as .50, which JSON does not allow.
      char* digits = out + (*out == '-' ? 1 : 0);
      if (*digits != '.') return end;
      std::copy_backward(digits, end, end + 1);
      *digits = '0';
      return end + 1;
    });
  }

  const std::string_view* moments(const TimeFormat& format) {
    const bool is_date = type_ == TypeId::kDate;
    const std::int64_t nanos_per_tick = type_ == TypeId::kTimestampNs ? 1 : 1000;
    const std::int64_t ticks_per_day = is_date ? 1 : core::kMicrosPerDay * 1000 / nanos_per_tick;
    char* text = arena_.allocate<char>(format.max_bytes());
    return each<std::int64_t>([&](std::int64_t ticks) {
      if (is_date ? std::abs(ticks) == core::kInfiniteDate : !core::is_finite_timestamp(ticks)) return integral(ticks);
      const std::int64_t days = ticks / ticks_per_day - (ticks % ticks_per_day < 0 ? 1 : 0);
      const NanoMoment moment{days, (ticks - days * ticks_per_day) * nanos_per_tick};
      return speller_.string({text, format.write(moment, type_ == TypeId::kTimestampTz, text)});
    });
  }

  // In JSON text a line break is only ever white space.
  std::string_view on_one_line(std::string_view text) {
    return speller_.spell(text.size(), [&](char* out) {
      return std::ranges::replace_copy_if(text, out, [](char c) { return c == '\n' || c == '\r'; }, ' ').out;
    });
  }

  const Type& type_;
  Vector values_;
  std::size_t row_count_;
  Arena& arena_;
  Speller speller_;
};

}  // namespace

std::string quoted(std::string_view text) {
  std::string escaped(text.size() * kMaxEscapeBytes, '\0');
  return fmt::format("\"{}\"", std::string_view(escaped.data(), write_escaped(text, escaped.data())));
}

const std::string_view* spell_values(const Type& type, const TimeFormats& formats, Vector values, std::size_t row_count,
                                     Arena& arena) {
  return ColumnSpeller(type, values, row_count, arena).spell(formats);
}

}  // namespace tiercel::json
