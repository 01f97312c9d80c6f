// The records of a block, for one thread.
#pragma once

#include <span>

#include "formats/json/json_blocks.h"

namespace tiercel::json {

class Records {
 public:
  // The document outlives it.
  explicit Records(const Document& document);

  // Reads a block and checks its structure. What came before becomes invalid.
  void open(BlockCutter& cutter, std::size_t block);

  const Tokens& tokens() const { return tokens_; }
  // kNoToken stands for a null one, or for a bad line that is ignored.
  std::span<const Token> records() const { return records_; }
  std::size_t size_bytes() const { return block_.text.size(); }
  // It lasts as long as the block.
  Arena& arena() { return arena_; }

  // Turns a Flaw that the action throws into an error that says where in the file it is.
  auto locating(const auto& action) const {
    try {
      return action();
    } catch (const Flaw& flaw) {
      throw document_.locate(flaw, block_.offset + static_cast<std::size_t>(flaw.place() - text_));
    }
  }

 private:
  std::string_view without_bad_lines(std::string_view text);
  bool is_sound(std::string_view line);
  std::size_t list_elements(Token* records) const;

  const Document& document_;
  FileWindow window_;
  Arena arena_;
  Tokens tokens_;
  Block block_;
  const char* text_ = nullptr;  // The block's, or a copy with the same offsets.
  std::span<const Token> records_;
};

}  // namespace tiercel::json
