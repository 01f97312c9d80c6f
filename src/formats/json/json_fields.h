// Finds the values of some fields in a series of objects, for one thread.
#pragma once

#include <span>

#include "formats/json/json_keys.h"

namespace tiercel::json {

class FieldFinder {
 public:
  struct Rules {
    // A key may differ in case from its field's, and any other is passed over. Otherwise that is a kConversion.
    bool takes_any_key = false;
    // Of a key that repeats the first counts, and what is no object has no fields.
    bool ignores_errors = false;
  };

  // `keys` outlives it, and `wanted` are positions there.
  FieldFinder(std::span<const std::string> keys, std::span<const std::size_t> wanted, Rules rules);

  // An object may be kNoToken. The results last as long as the arena.
  void find(const Tokens& tokens, std::span<const Token> objects, Arena& arena);
  // Of a wanted field: one token for each object.
  const Token* values(std::size_t field) const { return values_[field]; }

 private:
  void forget_other_keys();
  void meet_new_key(const Tokens& tokens, Token key);
  void resolve_repeat(const Tokens& tokens, Token key, std::size_t field, Token& value, Arena& arena) const;

  std::span<const std::string> keys_;
  std::vector<std::size_t> wanted_;
  Rules rules_;
  KeyTable table_;
  std::unordered_map<std::string, std::size_t> fields_by_folded_key_;
  std::vector<std::size_t> field_of_key_;  // As the table numbers them. One past the last field stands for none.
  std::vector<Token*> values_;             // Null unless the field is wanted.
};

}  // namespace tiercel::json
