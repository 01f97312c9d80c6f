// format(), printf(), and numbers as sizes and bars. Both kinds of placeholder become a specification for fmt.
#include <fmt/format.h>

#include <charconv>
#include <locale>

#include "common/classic_locale.h"
#include "common/error.h"
#include "functions/families.h"
#include "functions/text_result.h"
#include "functions/utf8.h"
#include "types/text.h"
#include "types/text_cursor.h"

namespace tiercel {
namespace {

using enum TypeId;
using std::int64_t;
using Text = std::string_view;

constexpr std::size_t kMaxWidthDigits = 6;

struct Placeholder {
  std::size_t argument = 0;  // From 1.
  std::string specification;
  char separator = 0;          // Between thousands.
  std::size_t min_digits = 0;  // printf's precision of an integer.
  bool is_unsigned = false;
};

[[noreturn]] void throw_bad_format(Text problem) {
  throw Error(ErrorCode::kInvalidArgument, "invalid format: {}", problem);
}

Text take_digits(Text& rest) {
  const Text digits = rest.substr(0, rest.find_first_not_of("0123456789"));
  if (digits.size() > kMaxWidthDigits) throw_bad_format("a number in it is too large");
  rest.remove_prefix(digits.size());
  return digits;
}

std::size_t to_number(Text digits) {
  std::size_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

bool take(Text& rest, char wanted) {
  if (!rest.starts_with(wanted)) return false;
  rest.remove_prefix(1);
  return true;
}

// Into the first run of digits, taking the place of any spaces before it.
void separate_thousands(std::string& out, std::size_t begin, char separator) {
  const std::size_t first = std::min(out.find_first_of("0123456789", begin), out.size());
  std::size_t end = std::min(out.find_first_not_of("0123456789", first), out.size());
  if (separator == '.' && end < out.size() && out[end] == '.') out[end] = ',';
  std::size_t added = 0;
  for (; end > first + 3; ++added) out.insert(end -= 3, 1, separator);
  out.erase(begin, std::min(added, out.find_first_not_of(' ', begin) - begin));
}

// Writes one row.
class RowFormatter {
 public:
  explicit RowFormatter(const Call& call) : call_(call) {
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
      const Type& type = call.site.arguments[i].type;
      values_.push_back(type.is_integral() ? argument_in_lane(call, i, Lane::kInt128) : call.arguments[i]);
    }
  }

  // `opener` starts a placeholder, and stands for itself when doubled.
  Text run(std::size_t row, char opener) {
    row_ = row;
    next_argument_ = 1;
    out_.clear();
    for (Text rest = text_at(values_[0], row); !rest.empty();) {
      const char next = rest.front();
      rest.remove_prefix(1);
      if (opener == '{' && next == '}' && !take(rest, '}')) throw_bad_format("a } closes nothing");
      if (next != opener || take(rest, opener)) {
        out_ += next;
      } else {
        write(opener == '{' ? take_braces(rest) : take_percent(rest));
      }
    }
    return keep_text(out_, call_.arena);
  }

 private:
  template <typename T>
  T value(std::size_t argument) const {
    return values_[argument].values<T>()[values_[argument].is_constant() ? 0 : row_];
  }

  const Type& type_of(std::size_t argument) const {
    if (argument == 0 || argument >= values_.size()) throw_bad_format("it uses more arguments than there are");
    return call_.site.arguments[argument].type;
  }

  // {[index][:specification]}
  Placeholder take_braces(Text& rest) {
    const Text index = take_digits(rest);
    Placeholder placeholder{index.empty() ? next_argument_++ : to_number(index) + 1};
    const bool has_specification = take(rest, ':');
    while (!take(rest, '}')) {
      if (rest.empty() || !has_specification || rest.front() == '{') throw_bad_format("a placeholder is not closed");
      const bool is_fill = rest.size() > 1 && Text("<>^").find(rest[1]) != Text::npos;
      if (TextCursor::is_digit(rest.front())) {
        placeholder.specification += take_digits(rest);
      } else if (!is_fill && (Text(",_'").find(rest.front()) != Text::npos || (rest.size() > 1 && take(rest, 't')))) {
        placeholder.separator = take_character(rest).front();
      } else {
        placeholder.specification += take_character(rest);
      }
    }
    return placeholder;
  }

  // Digits, or * for the next argument.
  std::string take_amount(Text& rest) {
    if (!take(rest, '*')) return std::string(take_digits(rest));
    if (!type_of(next_argument_).is_integer()) throw_bad_format("* needs an integer");
    const std::string digits = fmt::to_string(std::max<Int128>(value<Int128>(next_argument_++), 0));
    Text all = digits;
    return std::string(take_digits(all));
  }

  // %[index$][flags][width][.precision][length]conversion
  Placeholder take_percent(Text& rest) {
    Placeholder placeholder;
    if (Text after = rest; (placeholder.argument = to_number(take_digits(after))) != 0 && take(after, '$')) {
      rest = after;
    } else {
      placeholder.argument = 0;
    }
    const Text flags = rest.substr(0, rest.find_first_not_of("-+ #0,_'"));
    rest.remove_prefix(flags.size());
    const auto has = [&](char flag) { return flags.find(flag) != Text::npos; };
    const std::string width = take_amount(rest);
    const bool has_point = take(rest, '.');
    const std::string precision = has_point ? take_amount(rest) : "";
    rest.remove_prefix(std::min(rest.find_first_not_of("hlLjzt"), rest.size()));
    if (rest.empty() || Text("diuoxXbcsfFeEgGaA").find(rest.front()) == Text::npos)
      throw_bad_format("a conversion is unknown or missing");
    char conversion = take_character(rest).front();
    if (placeholder.argument == 0) placeholder.argument = next_argument_++;

    if (const std::size_t at = flags.find_first_of(",_'"); at != Text::npos) placeholder.separator = flags[at];
    placeholder.is_unsigned = Text("uoxX").find(conversion) != Text::npos;
    if (conversion == 'i' || conversion == 'u') conversion = 'd';
    const bool is_integer = Text("doxXb").find(conversion) != Text::npos;
    const bool is_number = conversion != 's' && conversion != 'c';
    const bool has_zeros = is_number && has('0') && !has('-');
    std::string& out = placeholder.specification;
    out = has('-') ? "<" : has_zeros ? "" : ">";
    if (is_number)
      out += std::string(has('+') ? "+" : has(' ') ? " " : "") + (has('#') ? "#" : "") + (has_zeros ? "0" : "");
    out += to_number(width) == 0 ? "" : std::to_string(to_number(width));
    if (is_integer && has_point && precision.empty()) placeholder.separator = '.';
    if (is_integer) placeholder.min_digits = to_number(precision);
    if (!is_integer && has_point) out += "." + std::to_string(to_number(precision));
    out += conversion;
    return placeholder;
  }

  template <typename T>
  void write_as(const Placeholder& placeholder, T x) {
    const ClassicLocale locale;  // fmt leaves hexadecimal floats to the C library.
    try {
      fmt::format_to(std::back_inserter(out_), std::locale::classic(),
                     fmt::runtime("{:" + placeholder.specification + "}"), x);
    } catch (const fmt::format_error& error) {
      throw_bad_format(fmt::format("{} for argument {}, which is {}", error.what(), placeholder.argument,
                                   type_of(placeholder.argument).name()));
    }
  }

  void write_integer(Placeholder placeholder, Int128 x) {
    if (placeholder.specification.ends_with('c')) {
      const Text character =
          x >= 0 && x <= INT32_MAX ? encode_code_point(static_cast<std::int32_t>(x), call_.arena) : Text();
      if (character.empty()) throw_bad_format("the number for %c is no character");
      placeholder.specification.back() = 's';
      return write_as(placeholder, character);
    }
    const std::size_t begin = out_.size();
    write_as(placeholder,
             placeholder.is_unsigned && x < 0 && x >= INT64_MIN ? Int128{static_cast<std::uint64_t>(x)} : x);
    const std::size_t first = out_.find_first_not_of(" +-", begin);
    const std::size_t digit_count = std::min(out_.find(' ', first), out_.size()) - first;
    if (digit_count >= placeholder.min_digits) return;
    out_.insert(first, placeholder.min_digits - digit_count, '0');
    out_.erase(begin, std::min(placeholder.min_digits - digit_count, out_.find_first_not_of(' ', begin) - begin));
  }

  void write(const Placeholder& placeholder) {
    const Type& type = type_of(placeholder.argument);
    const std::size_t begin = out_.size();
    if (type == kVarchar) return write_as(placeholder, text_at(values_[placeholder.argument], row_));
    if (type == kBoolean) return write_as(placeholder, value<Int128>(placeholder.argument) != 0);
    if (type != kDouble) {
      write_integer(placeholder, value<Int128>(placeholder.argument));
    } else if (placeholder.specification.empty()) {
      char text[kMaxFormattedBytes];
      out_.append(text, format_double(value<double>(placeholder.argument), text));
    } else {
      write_as(placeholder, value<double>(placeholder.argument));
    }
    if (placeholder.separator != 0) separate_thousands(out_, begin, placeholder.separator);
    check_result_size(out_.size());
  }

  const Call& call_;
  std::vector<Vector> values_;
  std::string out_;
  std::size_t row_ = 0;
  std::size_t next_argument_ = 1;
};

void bind_format_arguments(Binding& binding) {
  for (Type& type : binding.parameters) {
    if (!type.is_integer() && type != kBoolean) type = type.is_numeric() ? kDouble : kVarchar;
  }
}

template <char kOpener>
std::vector<ScalarFunction> format_overloads() {
  ScalarFunction alone = {.parameters = {kVarchar},
                          .result = kVarchar,
                          .kernel =
                              [](const Call& call) {
                                RowFormatter formatter(call);
                                return compute_rows(call, [&](std::size_t row) { return formatter.run(row, kOpener); });
                              },
                          .bind = bind_format_arguments,
                          .can_fail = true};
  ScalarFunction with_values = alone;
  with_values.parameters.push_back(kAnyType);
  with_values.is_variadic = true;
  return {alone, with_values};
}

// One decimal place, cut off and not rounded.
template <std::uint64_t kBase>
Vector spell_sizes(const Call& call) {
  return map_rows<int64_t>(call, [&](int64_t bytes) {
    const Text sign = bytes < 0 ? "-" : "";
    auto size = static_cast<std::uint64_t>(core::magnitude(Int128{bytes}));
    if (size < kBase) return keep_text(fmt::format("{}{} byte{}", sign, size, size == 1 ? "" : "s"), call.arena);
    Text prefixes = kBase == 1024 ? "KMGTP" : "kMGTP";
    for (; size >= kBase * kBase && prefixes.size() > 1; prefixes.remove_prefix(1)) size /= kBase;
    return keep_text(fmt::format("{}{}.{} {}{}", sign, size / kBase, size % kBase * 10 / kBase, prefixes.front(),
                                 kBase == 1024 ? "iB" : "B"),
                     call.arena);
  });
}

Text draw_bar(double x, double min, double max, double width, Arena& arena) {
  constexpr Text kEighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  if (!(width >= 1 && width <= 1000))
    throw Error(ErrorCode::kInvalidArgument, "the width of a bar must be from 1 to 1000");
  const double filled = !(x > min) ? 0 : x >= max ? width : width * (x - min) / (max - min);
  if (!(filled >= 0)) throw Error(ErrorCode::kInvalidArgument, "the ends of a bar must be finite");
  const auto eighths = static_cast<std::size_t>(filled * 8);
  return join_pieces(arena, [&](auto visit) {
    for (std::size_t i = 0; i < eighths / 8; ++i) visit("█");
    visit(kEighths[eighths % 8]);
    for (std::size_t i = (eighths + 7) / 8; i < static_cast<std::size_t>(width); ++i) visit(" ");
  });
}

}  // namespace

void register_format_functions(FunctionRegistry& registry) {
  registry.add_scalar({.name = "format",
                       .parameters = "format, x, ...",
                       .doc = "The values in place of `{}`, with specifications as in C++ and Python.",
                       .example = {"format('{} costs {:,.2f}', 'it', 1234.5)", "it costs 1,234.50"}},
                      format_overloads<'{'>());
  registry.add_scalar({.name = "printf",
                       .parameters = "format, x, ...",
                       .doc = "The values in place of conversions as in C.",
                       .example = {"printf('%s costs %06.2f', 'it', 12.5)", "it costs 012.50"}},
                      format_overloads<'%'>());
  registry.add_scalar(
      {"format_bytes", {"formatreadablesize"}, "bytes", "A size in powers of 1024.", {"format_bytes(1536)", "1.5 KiB"}},
      {{{kBigInt}, kVarchar, spell_sizes<1024>}});
  registry.add_scalar({"formatreadabledecimalsize",
                       {},
                       "bytes",
                       "A size in powers of 1000.",
                       {"formatReadableDecimalSize(1536)", "1.5 kB"}},
                      {{{kBigInt}, kVarchar, spell_sizes<1000>}});
  registry.add_scalar({"bar",
                       {},
                       "x, min, max[, width]",
                       "A bar that is empty at min and has the width, by default 80, at max.",
                       {"bar(11, 0, 12, 3)", "██▊"}},
                      {{.parameters = {kDouble, kDouble, kDouble},
                        .result = kVarchar,
                        .kernel = per_row([](const Call& call, double x, double min, double max) {
                          return draw_bar(x, min, max, 80, call.arena);
                        }),
                        .can_fail = true},
                       {.parameters = {kDouble, kDouble, kDouble, kDouble},
                        .result = kVarchar,
                        .kernel = per_row([](const Call& call, double x, double min, double max, double width) {
                          return draw_bar(x, min, max, width, call.arena);
                        }),
                        .can_fail = true}});
}

}  // namespace tiercel
