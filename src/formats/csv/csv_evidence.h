// What a column's values say about its type, and the way of reading it that follows.
//
// Evidence only ever narrows, and does not depend on the order of the values. So if the rest of a file parses as the
// sample's reading says, then the whole file would have led to the same reading.
#pragma once

#include "formats/csv/csv_numbers.h"
#include "formats/csv/csv_options.h"
#include "formats/csv/csv_times.h"

namespace tiercel::csv {

// How the fields of one column become values.
struct Reading {
  enum class Basis : std::uint8_t {
    kFirm,        // Only a value that does not parse would change it.
    kNoValues,    // Text, for want of any value.
    kIncomplete,  // It holds only if all values have been seen.
    kTwoWays,     // The values read in two ways, unless one that has not been seen settles it.
  };

  Type type = TypeId::kVarchar;
  bool is_declared = false;  // The type was given, so a field is read about as leniently as by a cast.
  Basis basis = Basis::kFirm;
  NumberStyle numbers;
  bool takes_codes = false;  // See WrittenNumber::may_be_code().
  bool takes_yes_no = false;
  DayOrder day_order = DayOrder::kUnknown;
  std::shared_ptr<const NamedFormat> format;
  bool is_never_null = false;

  // Whether no further value can change it.
  bool is_final() const { return basis == Basis::kFirm && (is_declared || type == TypeId::kVarchar); }
};

// What the options, and the file's columns that leave no doubt, say for those that do.
struct Conventions {
  std::optional<char> decimal_mark;
  DayOrder day_order = DayOrder::kUnknown;
  std::string delimiter;
};

// true and false, or if `yes_no`, yes, no, t and f. The text is trimmed.
std::optional<bool> read_truth(std::string_view text, bool yes_no);
// Whether a trimmed field is more likely data than a name: it has a type, or is digits and their punctuation.
bool looks_like_value(std::string_view text);

// Whether a text such as -999 stands for NULL, so that a field must be tested for it before it is parsed.
bool has_null_like_value(const Dialect& dialect);

class Evidence {
 public:
  // The options outlive it. Without `declared`, it considers the types that they allow.
  explicit Evidence(const ReadOptions& options, const std::optional<Type>& declared = std::nullopt);

  // The text is trimmed, and has SIMD padding.
  void add(std::string_view text);
  // The same for a field as it is written, if it has the commonest spelling.
  bool add_if_plain(std::string_view text);
  void merge(const Evidence& other);
  // Rules out the types that are narrower than this one, or unrelated.
  void require_at_least(const Type& type);

  bool has_values() const;
  // True once no further value can change the reading.
  bool is_closed() const;
  // What this column shows beyond doubt, if anything.
  std::optional<char> decimal_mark() const;
  DayOrder day_order() const;
  // It has numbers such as 1.234, and none that shows what the mark means.
  bool fits_both_marks() const;

  Reading reading(const Conventions& conventions) const;

 private:
  using Bits = std::uint32_t;

  Bits fit_number(std::string_view text);
  Bits fit_moment(std::string_view text);
  Bits fit_word(std::string_view text);
  void note_integer(std::int64_t value);
  NumberStyle style_with(char decimal_mark) const;
  bool has(Bits spellings) const { return (spellings_ & spellings) != 0; }
  bool saw(Bits signs) const { return (signs_ & signs) != 0; }

  void choose_number_style(const Conventions& conventions, Reading& reading) const;
  void choose_day_order(const Conventions& conventions, Reading& reading) const;
  void choose_number_type(Reading& reading) const;
  Reading declared_reading(const Conventions& conventions) const;

  const ReadOptions* options_;
  std::optional<Type> declared_;
  std::optional<Type> floor_;
  Bits spellings_ = 0;  // Those that every value has.
  Bits signs_ = 0;      // What any value has shown.
  std::int64_t min_ = 0;
  std::int64_t max_ = 0;
};

}  // namespace tiercel::csv
