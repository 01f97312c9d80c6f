#include "formats/json/json_fields.h"

#include <algorithm>

#include "common/ascii.h"

namespace tiercel::json {
namespace {

constexpr std::size_t kMaxOtherKeys = 10'000;

}  // namespace

FieldFinder::FieldFinder(std::span<const std::string> keys, std::span<const std::size_t> wanted, Rules rules)
    : keys_(keys), wanted_(wanted.begin(), wanted.end()), rules_(rules), values_(keys.size() + 1) {
  for (std::size_t i = 0; rules.takes_any_key && i < keys.size(); ++i)
    fields_by_folded_key_.emplace(ascii_lower(keys[i]), i);
  forget_other_keys();
}

void FieldFinder::forget_other_keys() {
  table_ = {};
  field_of_key_.clear();
  for (const std::string& key : keys_) field_of_key_.push_back(table_.add(key));
  TIERCEL_CHECK(table_.size() == keys_.size());
}

void FieldFinder::find(const Tokens& tokens, std::span<const Token> objects, Arena& arena) {
  if (table_.size() > keys_.size() + kMaxOtherKeys) forget_other_keys();
  for (const std::size_t field : wanted_) {
    values_[field] = arena.allocate<Token>(objects.size());
    std::fill_n(values_[field], objects.size(), kNoToken);
  }
  for (std::size_t row = 0; row < objects.size(); ++row) {
    if (tokens.lead(objects[row]) != '{') {
      if (objects[row] == kNoToken || rules_.ignores_errors) continue;
      throw Flaw(tokens.place(objects[row]), Error(ErrorCode::kConversion, "a record is not an object")
                                                 .hint("with records = false, each is read as one value"));
    }
    std::size_t number = KeyTable::kStart;
    tokens.for_each_key(objects[row], [&](Token key, std::string_view spelling) {
      number = table_.add(tokens, key, spelling, number, arena);
      if (number >= field_of_key_.size()) [[unlikely]]
        meet_new_key(tokens, key);
      Token* values = values_[field_of_key_[number]];
      if (values == nullptr) return;
      if (values[row] != kNoToken) [[unlikely]]
        return resolve_repeat(tokens, key, field_of_key_[number], values[row], arena);
      values[row] = key + 2;
    });
  }
}

void FieldFinder::meet_new_key(const Tokens& tokens, Token key) {
  const std::string& name = table_.name(field_of_key_.size());
  if (!rules_.takes_any_key) {
    throw Flaw(tokens.place(key),
               Error(ErrorCode::kConversion, "the key \"{}\" was not in the sample", excerpt(name, 60)));
  }
  const auto found = fields_by_folded_key_.find(ascii_lower(name));
  field_of_key_.push_back(found == fields_by_folded_key_.end() ? keys_.size() : found->second);
}

// Of keys that differ in case, the one that is spelled as the field is counts.
void FieldFinder::resolve_repeat(const Tokens& tokens, Token key, std::size_t field, Token& value, Arena& arena) const {
  const bool is_exact = tokens.string(key, arena) == keys_[field];
  if (is_exact != (tokens.string(value - 2, arena) == keys_[field])) {
    if (is_exact) value = key + 2;
  } else if (!rules_.ignores_errors) {
    throw Flaw(tokens.place(key),
               Error(ErrorCode::kCorruptFile, "a record has the key \"{}\" twice", excerpt(keys_[field], 60))
                   .hint("with ignore_errors = true, the first counts"));
  }
}

}  // namespace tiercel::json
