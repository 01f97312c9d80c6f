// The compiled pattern of a call to a regular expression function.
#pragma once

#include <re2/re2.h>

#include "common/error.h"
#include "functions/row_adapter.h"
#include "functions/text_result.h"

namespace tiercel {

inline re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

// A worker's own, since RE2 locks its cache of states. It is kept until the pattern or the options change.
class Regex {
 public:
  static Regex& of(const Call& call) {
    if (!call.state) call.state = std::make_shared<Regex>();
    return *static_cast<Regex*>(call.state.get());
  }

  const RE2& compile(std::string_view pattern, std::string_view options, bool allows_global = false) {
    if (compiled_ && pattern == compiled_->pattern() && options == options_) return *compiled_;
    auto compiled = std::make_unique<RE2>(piece(pattern), parse_options(options, allows_global));
    if (!compiled->ok())
      throw Error(ErrorCode::kInvalidArgument, "invalid regular expression: {:.200}", compiled->error());
    options_ = options;
    compiled_ = std::move(compiled);
    return *compiled_;
  }

 private:
  static RE2::Options parse_options(std::string_view letters, bool allows_global) {
    RE2::Options options;
    options.set_log_errors(false);
    for (const char letter : letters) {
      if (letter == 'c' || letter == 'i') {
        options.set_case_sensitive(letter == 'c');
      } else if (letter == 'l') {
        options.set_literal(true);
      } else if (letter == 's' || letter == 'm' || letter == 'n' || letter == 'p') {
        options.set_dot_nl(letter == 's');
      } else if (letter != ' ' && letter != '\t' && letter != '\n' && (letter != 'g' || !allows_global)) {
        throw Error(ErrorCode::kInvalidArgument, "\"{}\" are not options of this regular expression function", letters)
            .hint("the options are c, i, l, m, n, p and s, and g for regexp_replace()");
      }
    }
    return options;
  }

  std::unique_ptr<RE2> compiled_;
  std::string options_;
};

// The last argument, if there are `count`.
inline std::string_view options_at(const Call& call, std::size_t count, std::size_t row) {
  return call.arguments.size() == count ? text_at(call.arguments.back(), row) : std::string_view();
}

}  // namespace tiercel
