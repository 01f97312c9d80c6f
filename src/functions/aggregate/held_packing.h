// Turns the states of an aggregate that holds its input, which point into memory, into states that stand alone and can
// be spilled, and back. A group's rows become one string.
//
// Large groups of words in no order go to the temporary file by themselves, and come back as chunks that are read only
// while they are visited. So one such group may be larger than memory.
#pragma once

#include <deque>

#include "common/temp_file.h"
#include "functions/aggregate/held_rows.h"

namespace tiercel {

// It outlives the states that it has packed or unpacked. Any thread may use it.
class HeldPacking {
 public:
  static bool supports(const AccumulatorKind& kind) { return &kind == &kHeldValues || &kind == &kHeldSequence; }

  HeldPacking(const AccumulatorKind& kind, std::span<const AggregateArgument> arguments);

  // Both replace the kind's columns of `count` states. The writer must be flushed before they are unpacked.
  void pack(Vector* states, std::size_t count, TempWriter& writer, Arena& arena);
  // The rows go to `memory`.
  void unpack(Vector* states, std::size_t count, Arena& memory, Arena& scratch) const;

 private:
  struct Group;

  void list_chunks(const HeldChunk* chunk, std::size_t row_count, Group& group) const;
  void store_rows(Group& group, TempWriter& writer);
  StringRef pack(const Group& group, Arena& arena) const;
  HeldChunk* unpack_rows(const char* packed, std::size_t rows_bytes, std::size_t size_bytes, Arena& memory) const;
  template <typename Visit>
  void for_each_long_text(std::span<const std::byte> rows, const Visit& visit) const;

  std::size_t row_bytes_;
  std::vector<std::size_t> text_offsets_;  // Of the StringRefs in a row.
  bool stores_rows_;
  std::mutex mutex_;
  std::deque<StoredBytes> stored_;  // Guarded by mutex_.
};

}  // namespace tiercel
