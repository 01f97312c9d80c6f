#include "formats/json/json_keys.h"

namespace tiercel::json {

std::size_t KeyTable::add(std::string_view name) {
  const auto [entry, is_new] = numbers_.try_emplace(sought_.assign(name), size());
  if (is_new) {
    keys_.back().name = sought_;
    keys_.emplace_back();
    successors_.push_back(size());
  }
  return entry->second;
}

std::size_t KeyTable::add_unexpected(const Tokens& tokens, Token key, std::size_t previous, Arena& arena) {
  const std::size_t number = add(tokens.string(key, arena));
  successors_[previous + 1] = number;
  Key& found = keys_[number];
  if (found.is_spelled(tokens.span(key))) return number;
  found = {std::move(found.name), std::string(tokens.span(key))};
  const std::size_t head_bytes = found.spelling.copy(reinterpret_cast<char*>(found.head), sizeof(found.head));
  std::memset(found.head_mask, 0xff, head_bytes);
  return number;
}

}  // namespace tiercel::json
