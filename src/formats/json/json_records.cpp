#include "formats/json/json_records.h"

#include <algorithm>

#include "formats/json/json_scalars.h"

namespace tiercel::json {
namespace {

// Takes the place of a bad line, which may be one byte long. Like null, it starts with n.
constexpr char kBadLine = 'n';

}  // namespace

Records::Records(const Document& document)
    : document_(document), window_(document.context.memory), arena_(document.context.memory) {
  window_.attach(*document.file);
}

void Records::open(BlockCutter& cutter, std::size_t block) {
  document_.context.check_interrupt();
  records_ = {};
  arena_.reset();
  block_ = cutter.read(block, window_);
  const std::string_view text = document_.skips_bad_lines() ? without_bad_lines(block_.text) : block_.text;
  text_ = text.data();
  locating([&] {
    tokens_.split(text);
    auto* records = arena_.allocate<Token>(tokens_.count());
    std::size_t count = 0;
    if (document_.framing == Framing::kArray) {
      count = list_elements(records);
    } else {
      for (Token token = 0; token < tokens_.count(); token = tokens_.check_value(token)) records[count++] = token;
    }
    // A record is read as a whole, if at all, and so nothing else would look closely at a null one.
    for (Token& record : std::span(records, count)) {
      if (tokens_.lead(record) != 'n') continue;
      if (!document_.skips_bad_lines()) check_scalar(tokens_, record, arena_);
      record = kNoToken;
    }
    records_ = {records, count};
  });
}

std::size_t Records::list_elements(Token* records) const {
  std::size_t count = 0;
  Token token = 0;
  if (block_.is_first && tokens_.count() == 0) return 0;
  if (block_.is_first) {
    if (tokens_.lead(token++) != '[') tokens_.throw_expected(0, "an array");
    if (tokens_.lead(token) != ']') token = tokens_.check_value(records[count++] = token);
  }
  while (tokens_.lead(token) == ',') {
    token = tokens_.is_trailing_comma(token) ? token + 1 : tokens_.check_value(records[count++] = token + 1);
  }
  if (token == tokens_.count() && !block_.is_last) return count;
  if (tokens_.lead(token) != ']') tokens_.throw_expected(token, R"("," or "]")");
  if (token + 1 == tokens_.count() && block_.is_last) return count;
  throw Flaw(tokens_.place(token), Error(ErrorCode::kCorruptFile, "more follows the end of the array")
                                       .hint("if each array is a row, give format = 'unstructured'"));
}

bool Records::is_sound(std::string_view line) {
  try {
    tokens_.split(line);
    for (Token token = 0; token < tokens_.count();) token = tokens_.check_value(token);
    for (Token token = 0; token < tokens_.count(); ++token) check_scalar(tokens_, token, arena_);
    return true;
  } catch (const Flaw&) {
    return false;
  }
}

std::string_view Records::without_bad_lines(std::string_view text) {
  char* copy = arena_.allocate<char>(text.size());
  text.copy(copy, text.size());
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find('\n', begin), text.size());
    if (!is_sound(text.substr(begin, end - begin))) {
      std::fill(copy + begin, copy + end, ' ');
      copy[begin] = kBadLine;
    }
    begin = end + 1;
  }
  return {copy, text.size()};
}

}  // namespace tiercel::json
