// Numbers the keys of objects, for one thread. Objects mostly repeat the keys of those before them, in the same order,
// so it remembers which came after each, and tries that first.
#pragma once

#include <cstring>
#include <unordered_map>
#include <vector>

#include "formats/json/json_tokens.h"

namespace tiercel::json {

class KeyTable {
 public:
  static constexpr std::size_t kStart = ~std::size_t{0};

  std::size_t size() const { return numbers_.size(); }
  const std::string& name(std::size_t number) const { return keys_[number].name; }
  // A new name gets the next number.
  std::size_t add(std::string_view name);

  // The same for a key token. `previous` is the number of the key before it in its object, or kStart.
  std::size_t add(const Tokens& tokens, Token key, std::string_view spelling, std::size_t previous, Arena& arena) {
    const std::size_t expected = successors_[previous + 1];
    if (keys_[expected].is_spelled(spelling)) [[likely]]
      return expected;
    return add_unexpected(tokens, key, previous, arena);
  }

 private:
  struct Key {
    std::string name;
    std::string spelling;  // As it was last seen.
    std::uint64_t head[3] = {};
    std::uint64_t head_mask[3] = {};

    bool is_spelled(std::string_view text) const {
      std::uint64_t words[3];
      std::memcpy(words, text.data(), sizeof(words));
      return text.size() == spelling.size() && (words[0] & head_mask[0]) == head[0] &&
             (words[1] & head_mask[1]) == head[1] && (words[2] & head_mask[2]) == head[2] &&
             (text.size() <= sizeof(words) || text == spelling);
    }
  };

  std::size_t add_unexpected(const Tokens& tokens, Token key, std::size_t previous, Arena& arena);

  std::vector<Key> keys_{1};                // The last has no spelling, and is expected where none other is.
  std::vector<std::size_t> successors_{0};  // Of kStart, and then of each key.
  std::unordered_map<std::string, std::size_t> numbers_;
  std::string sought_;  // Spares an allocation for each search.
};

}  // namespace tiercel::json
