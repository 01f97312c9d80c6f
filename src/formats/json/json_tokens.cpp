#include "formats/json/json_tokens.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <bitset>

#include "types/text.h"

namespace tiercel::json {
namespace {

static_assert(simdjson::SIMDJSON_PADDING <= kSimdPadding);

constexpr std::size_t kMaxDepth = 1024;

constexpr std::array<bool, 256> kStartsScalar = [] {
  std::array<bool, 256> starts{};
  for (const char lead : std::string_view("\"-0123456789tfnNI")) starts[static_cast<unsigned char>(lead)] = true;
  return starts;
}();

[[noreturn]] void throw_malformed(const char* place, std::string_view problem) {
  throw Flaw(place, Error(ErrorCode::kCorruptFile, "{}", problem));
}

// The bytes from `first` up to the next ASCII one.
std::string_view non_ascii_run(std::string_view text, std::size_t first) {
  text.remove_prefix(first);
  return {text.begin(), std::ranges::find_if(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; })};
}

// simdjson says that something is wrong, but not where.
[[noreturn]] void throw_lexical_flaw(std::string_view text) {
  const char* open_quote = nullptr;
  bool is_escaped = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char* place = &text[i];
    if (const std::string_view run = non_ascii_run(text, i); !run.empty()) {
      if (!is_valid_utf8(run)) throw_malformed(place, "the text is not valid UTF-8");
      i += run.size() - 1;
    } else if (open_quote != nullptr && *place < ' ') {
      if (*place == '\n' || *place == '\r') break;
      throw_malformed(place, "a string has a control character that is not escaped");
    } else if (*place == '"' && !is_escaped) {
      open_quote = open_quote == nullptr ? place : nullptr;
    }
    is_escaped = !is_escaped && *place == '\\';
  }
  throw_malformed(open_quote != nullptr ? open_quote : text.data(), "a string is not closed");
}

// Later versions of simdjson ask whether half of a surrogate pair is to be replaced.
const std::uint8_t* parse_string(const auto& parser, const std::uint8_t* text, std::uint8_t* out) {
  if constexpr (requires { parser.parse_string(text, out, false); }) {
    return parser.parse_string(text, out, false);
  } else {
    return parser.parse_string(text, out);
  }
}

}  // namespace

// Only simdjson's first stage is used, because its second refuses long integers and NaN, and parses every field.
struct Tokens::Parser {
  simdjson::dom::parser parser;
};

Tokens::Tokens() : parser_(std::make_unique<Parser>()) {}
Tokens::~Tokens() = default;

void Tokens::split(std::string_view text) {
  text_ = text.data();
  count_ = 0;
  if (text.find_first_not_of(kWhiteSpace) == std::string_view::npos) return;
  simdjson::dom::parser& parser = parser_->parser;
  if (parser.capacity() < text.size() && parser.allocate(text.size() + text.size() / 8) != simdjson::SUCCESS) {
    throw std::bad_alloc();
  }
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  if (parser.implementation->stage1(bytes, text.size(), simdjson::stage1_mode::regular) != simdjson::SUCCESS) {
    throw_lexical_flaw(text);
  }
  starts_ = parser.implementation->structural_indexes.get();
  count_ = parser.implementation->n_structural_indexes;
  has_escapes_ = text.find('\\') != std::string_view::npos;
}

std::string_view Tokens::unescape(std::string_view quoted, Arena& arena) const {
  auto* out = arena.allocate<std::uint8_t>(quoted.size());
  const auto* contents = reinterpret_cast<const std::uint8_t*>(quoted.data()) + 1;
  const std::uint8_t* end = parse_string(*parser_->parser.implementation, contents, out);
  const std::string_view text(reinterpret_cast<char*>(out), end == nullptr ? 0 : static_cast<std::size_t>(end - out));
  if (end == nullptr || !is_valid_utf8(text)) {
    throw_malformed(quoted.data(), "a string has an unknown escape, or half of a surrogate pair");
  }
  return text;
}

Token Tokens::check_flat_object(Token object) const {
  if (lead(object) != '{') return kNoToken;
  for (const std::uint32_t* field = starts_ + object + 1; starts_ + count_ - field >= 4; field += 4) {
    const bool is_flat = (text_[field[0]] == '"') & (text_[field[1]] == ':') &
                         kStartsScalar[static_cast<unsigned char>(text_[field[2]])];
    if (!is_flat) break;
    if (text_[field[3]] != ',') return text_[field[3]] == '}' ? static_cast<Token>(field + 4 - starts_) : kNoToken;
  }
  return kNoToken;
}

Token Tokens::check_any_value(Token token) const {
  std::bitset<kMaxDepth> outer_is_object;
  std::size_t depth = 0;
  bool in_object = false;
  for (;;) {
    if (in_object) {
      if (lead(token) != '"') throw_expected(token, "a key in double quotes");
      if (lead(token + 1) != ':') throw_expected(token + 1, "\":\"");
      token += 2;
    }
    const char first = lead(token++);
    if (!kStartsScalar[static_cast<unsigned char>(first)]) {
      if (!opens(first)) throw_expected(token - 1, "a value");
      // Each closing bracket is two characters after its opening one.
      if (lead(token) != first + 2) {
        if (depth == kMaxDepth) {
          throw Flaw(place(token - 1), Error(ErrorCode::kLimitExceeded, "values are nested over {} deep", kMaxDepth));
        }
        outer_is_object[depth++] = std::exchange(in_object, first == '{');
        continue;
      }
      ++token;
    }
    for (; depth != 0; ++token) {
      if (is_trailing_comma(token)) ++token;
      if (lead(token) == ',') break;
      if (lead(token) != (in_object ? '}' : ']')) throw_expected(token, in_object ? R"("," or "}")" : R"("," or "]")");
      in_object = outer_is_object[--depth];
    }
    if (depth == 0) return token;
    ++token;
  }
}

Token Tokens::skip_nested(Token token) const {
  std::size_t depth = 0;
  do {
    const char first = lead(token++);
    depth += opens(first);
    depth -= (first | 0x20) == '}';
  } while (depth != 0);
  return token;
}

void Tokens::throw_expected(Token found, std::string_view expected) const {
  if (found >= count_) {
    throw_malformed(count_ == 0 ? text_ : &text(count_ - 1).back(),
                    fmt::format("it is cut short: expected {}", expected));
  }
  if (lead(found) == '/' || lead(found) == '#') throw_malformed(place(found), "JSON has no comments");
  throw_malformed(place(found), fmt::format("expected {}, but found {}", expected, excerpt(text(found), 30)));
}

std::string excerpt(std::string_view text, std::size_t max_bytes) {
  std::string shown;
  std::size_t i = 0;
  while (i < std::min(text.size(), max_bytes)) {
    const auto lead = static_cast<unsigned char>(text[i]);
    const std::string_view character = text.substr(i, static_cast<std::size_t>(std::max(std::countl_one(lead), 1)));
    const bool is_sound = is_valid_utf8(character);
    shown += !is_sound ? "?" : lead < ' ' || lead == 0x7f ? " " : character;
    i += is_sound ? character.size() : 1;
  }
  return i < text.size() ? shown + "..." : shown;
}

}  // namespace tiercel::json
