// Copies one worker's batches into arenas that are freed as soon as their rows have been encoded.
#pragma once

#include "execution/query_context.h"
#include "execution/write/row_group_queue.h"

namespace tiercel {

// The most that one group of held rows should take.
std::size_t max_group_bytes(const QueryContext& context);

class BatchHolder {
 public:
  BatchHolder(std::size_t column_count, std::size_t arena_bytes, MemoryPool& memory)
      : memory_(memory), arena_bytes_(arena_bytes), dictionaries_(column_count) {}

  HeldRows hold(const Batch& batch);

 private:
  void keep_dictionary(Vector& column, std::size_t row_count, const Dictionary*& kept);

  MemoryPool& memory_;
  std::size_t arena_bytes_;
  std::shared_ptr<Arena> arena_;
  std::size_t arena_rows_ = 0;
  std::vector<const Dictionary*> dictionaries_;  // For each column, the one last copied into arena_.
};

}  // namespace tiercel
