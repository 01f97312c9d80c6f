#include "script.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <stdexcept>

namespace tiercel::sql_runner {
namespace {

// A directive, with the SQL and the expected lines under it.
struct Block {
  int line = 0;
  std::vector<std::string> words;
  std::string sql;
  std::vector<std::string> expected;

  bool opens_loop() const { return words[0] == "loop" || words[0] == "foreach"; }
};

[[noreturn]] void throw_malformed(const Block& block) {
  throw std::runtime_error(fmt::format("line {}: malformed \"{}\"", block.line, block.words[0]));
}

std::vector<Block> read_blocks(std::string_view text) {
  const std::vector<std::string> lines = split(text, "\n", /*keep_empty=*/true);
  std::vector<Block> blocks;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    Block block{.line = static_cast<int>(i + 1), .words = split(lines[i], " \t")};
    if (block.words.empty() || block.words[0].starts_with('#')) continue;
    if (block.words[0] == "statement" || block.words[0] == "query") {
      bool below_divider = false;
      while (++i < lines.size() && !lines[i].empty()) {
        if (below_divider) {
          block.expected.push_back(lines[i]);
        } else if (lines[i] == "----") {
          below_divider = true;
        } else if (!lines[i].starts_with('#')) {
          block.sql += (block.sql.empty() ? "" : "\n") + lines[i];
        }
      }
    }
    blocks.push_back(std::move(block));
  }
  return blocks;
}

void fill(std::string& text, const Variables& variables) {
  for (const auto& [name, value] : variables) {
    for (const std::string& placeholder : {"${" + name + "}", "{" + name + "}"}) {
      for (std::size_t at = 0; (at = text.find(placeholder, at)) != std::string::npos; at += value.size()) {
        text.replace(at, placeholder.size(), value);
      }
    }
  }
}

Block filled(Block block, const Variables& variables) {
  for (std::string& word : block.words) fill(word, variables);
  for (std::string& line : block.expected) fill(line, variables);
  fill(block.sql, variables);
  return block;
}

// "load PATH [readonly]" or "restart [crash]".
Record make_opening(const Block& block) {
  const bool loads = block.words[0] == "load";
  const std::size_t plain_size = loads ? 2 : 1;
  const bool has_option = block.words.size() == plain_size + 1 && block.words.back() == (loads ? "readonly" : "crash");
  if (block.words.size() != plain_size && !has_option) throw_malformed(block);
  if (!loads) return {block.line, has_option ? Directive::kCrash : Directive::kRestart};
  return {block.line, has_option ? Directive::kLoadReadOnly : Directive::kLoad, block.words[1]};
}

// "statement ok|error|maybe [CONNECTION]" or "query TYPES [CONNECTION] [nosort|rowsort|valuesort] [LABEL]".
Record make_record(const Block& block) {
  static const std::map<std::string, Expectation> kStatements = {
      {"ok", Expectation::kSuccess}, {"error", Expectation::kError}, {"maybe", Expectation::kEither}};
  static const std::map<std::string, Order> kOrders = {
      {"nosort", Order::kAsWritten}, {"rowsort", Order::kAnyRowOrder}, {"valuesort", Order::kAnyValueOrder}};
  const std::vector<std::string>& words = block.words;
  if (words[0] == "load" || words[0] == "restart") return make_opening(block);
  if (words.size() < 2 || block.sql.empty()) throw_malformed(block);
  Record record{.line = block.line, .sql = block.sql, .expected = block.expected};
  auto word = words.begin() + 2;
  if (word != words.end() && !kOrders.contains(*word)) record.connection = *word++;
  if (words[0] == "statement") {
    if (!kStatements.contains(words[1])) throw_malformed(block);
    record.expectation = kStatements.at(words[1]);
    return record;
  }
  if (words[1].find_first_not_of("ITR") != std::string::npos) throw_malformed(block);
  record.expectation = Expectation::kRows;
  record.column_count = words[1].size();
  if (word != words.end() && kOrders.contains(*word)) record.order = kOrders.at(*word++);
  if (word != words.end()) record.label = *word;
  return record;
}

// "loop NAME FIRST END" or "foreach NAME[,NAME...] VALUE[,VALUE...]...".
std::vector<Variables> loop_bindings(const Block& block) {
  const std::vector<std::string>& words = block.words;
  std::vector<Variables> bindings;
  if (words.size() < 3) throw_malformed(block);
  if (words[0] == "loop") {
    if (words.size() != 4) throw_malformed(block);
    for (long i = std::stol(words[2]); i < std::stol(words[3]); ++i)
      bindings.push_back({{words[1], std::to_string(i)}});
    return bindings;
  }
  const std::vector<std::string> names = split(words[1], ",");
  for (const std::string& word : std::span(words).subspan(2)) {
    const std::vector<std::string> values = split(word, names.size() == 1 ? "" : ",");
    if (values.size() != names.size()) throw_malformed(block);
    Variables& binding = bindings.emplace_back();
    for (std::size_t i = 0; i < names.size(); ++i) binding[names[i]] = values[i];
  }
  return bindings;
}

std::size_t find_endloop(std::span<const Block> blocks, std::size_t opening) {
  int depth = 0;
  for (std::size_t i = opening; i < blocks.size(); ++i) {
    if (blocks[i].opens_loop()) ++depth;
    if (blocks[i].words[0] == "endloop" && --depth == 0) return i;
  }
  throw_malformed(blocks[opening]);
}

// "tiercel", a configuration's name, or "VARIABLE=VALUE".
bool condition_holds(const std::string& condition, std::string_view configuration, const Variables& variables) {
  return condition == "tiercel" || condition == configuration ||
         std::ranges::any_of(variables, [&](const auto& pair) { return condition == pair.first + "=" + pair.second; });
}

void expand(std::span<const Block> blocks, std::string_view configuration, const Variables& variables,
            std::vector<Record>& records) {
  bool wanted = true;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const Block block = filled(blocks[i], variables);
    if ((block.words[0] == "skipif" || block.words[0] == "onlyif") && block.words.size() > 1) {
      wanted = wanted && condition_holds(block.words[1], configuration, variables) == (block.words[0] == "onlyif");
      continue;
    }
    if (block.opens_loop()) {
      const std::size_t end = find_endloop(blocks, i);
      for (Variables& binding : loop_bindings(block)) {
        binding.insert(variables.begin(), variables.end());
        if (wanted) expand(blocks.subspan(i + 1, end - i - 1), configuration, binding, records);
      }
      i = end;
    } else if (Record record = make_record(block); wanted) {
      records.push_back(std::move(record));
    }
    wanted = true;
  }
}

}  // namespace

std::vector<Record> parse_script(std::string_view text, std::string_view configuration, const Variables& variables) {
  std::vector<Record> records;
  expand(read_blocks(text), configuration, variables, records);
  return records;
}

std::vector<std::string> split(std::string_view text, std::string_view separators, bool keep_empty) {
  std::vector<std::string> pieces;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find_first_of(separators, begin), text.size());
    if (keep_empty || end != begin) pieces.emplace_back(text.substr(begin, end - begin));
  }
  return pieces;
}

}  // namespace tiercel::sql_runner
