// Finds the build rows that have a key word. An index never changes once it is built, so workers share it.
#pragma once

#include <memory>
#include <optional>

#include "execution/join/key_column.h"
#include "types/column_filter.h"

namespace tiercel {

// One entry for each probe row that was found, in order.
struct KeyHits {
  std::size_t count = 0;
  // In a unique index, `firsts` are the build rows. Otherwise hit i has the rows at positions
  // [firsts[i], firsts[i] + lengths[i]) of KeyIndex::rows().
  const RowIndex* firsts = nullptr;
  const RowIndex* lengths = nullptr;
};

class KeyIndex {
 public:
  virtual ~KeyIndex() = default;

  // Both clear the bits of `mask` whose words are absent.
  virtual void keep_present(Vector words, std::size_t row_count, std::uint64_t* mask, Arena& arena) const = 0;
  virtual KeyHits find(Vector words, std::size_t row_count, std::uint64_t* mask, Arena& arena) const = 0;

  // The exact set of words, if the index has it as a range or a bitmap.
  virtual std::optional<ColumnFilter> as_filter() const { return std::nullopt; }
  // For EXPLAIN ANALYZE.
  virtual const char* name() const = 0;

  bool is_unique() const { return distinct_count_ == row_count_; }
  std::size_t distinct_count() const { return distinct_count_; }
  // The build rows, with those of one word together. Null if a position is its own row.
  const RowIndex* rows() const { return rows_; }

 protected:
  explicit KeyIndex(std::size_t row_count) : row_count_(row_count), distinct_count_(row_count) {}

  std::size_t row_count_;
  std::size_t distinct_count_;
  const RowIndex* rows_ = nullptr;
};

// What the probes will call.
enum class IndexUse : std::uint8_t { kKeepPresent, kFind };

// For words that span fewer than 2^32 values.
std::unique_ptr<KeyIndex> make_dense_index(const KeyColumn& words, IndexUse use, const QueryContext& context);
std::unique_ptr<KeyIndex> make_hash_index(const KeyColumn& words, const QueryContext& context);
// For a join without keys, or without build rows: each probe row finds all `row_count` rows, whatever its word.
std::unique_ptr<KeyIndex> make_keyless_index(std::size_t row_count);

}  // namespace tiercel
