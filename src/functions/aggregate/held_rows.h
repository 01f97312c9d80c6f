// Aggregates that hold their input. A group's state is a chain of chunks in the workers' memory, so merging two states
// links them and moves no row. Each state may therefore be merged only once.
//
// A row is its value as held_values.h has it, followed by its encoded key if the call has an ORDER BY.
#pragma once

#include "functions/aggregate/aggregate_function.h"
#include "functions/aggregate/held_values.h"

namespace tiercel {

// Both hold the first argument where it is not NULL. The second takes the other arguments as the keys of its order.
extern const AccumulatorKind kHeldValues;
extern const AccumulatorKind kHeldSequence;

class StoredBytes;

// The rows follow it in memory. If it has no end, they are in the temporary file, and their address follows.
struct HeldChunk {
  static constexpr std::size_t kMaxStoredBytes = 64 << 10;

  HeldChunk* next;
  std::byte* end;

  const std::byte* begin() const { return reinterpret_cast<const std::byte*>(this + 1); }
  const StoredBytes* stored() const {
    return end != nullptr ? nullptr : *reinterpret_cast<const StoredBytes* const*>(this + 1);
  }
};

// One group with at least one row, as a finishing step sees it.
class HeldGroup {
 public:
  HeldGroup(const HeldChunk* first, std::size_t count, std::size_t value_bytes, std::size_t key_bytes, Arena& scratch,
            const TaskRunner& tasks)
      : first_(first),
        count_(count),
        value_bytes_(value_bytes),
        key_bytes_(key_bytes),
        scratch_(scratch),
        tasks_(tasks) {}

  std::size_t count() const { return count_; }
  // It is reset after each group.
  Arena& scratch() const { return scratch_; }
  const TaskRunner& tasks() const { return tasks_; }

  // A copy of the values, in the order of their keys and otherwise of their arrival.
  template <typename T>
  T* values() const {
    return reinterpret_cast<T*>(copy_values());
  }

  // Whether some of its rows are in the temporary file, so that there may be too many to copy.
  bool is_stored() const;

  // Calls visit(bytes) with the rows of each chunk. Those from the file last only for that call.
  template <typename Visit>
  void for_each_chunk(const Visit& visit) const {
    std::size_t bytes_left = count_ * (value_bytes_ + key_bytes_);
    std::byte* room = nullptr;
    for (const HeldChunk* chunk = first_; bytes_left != 0; chunk = chunk->next) {
      const std::span<const std::byte> bytes =
          chunk->stored() ? load(*chunk->stored(), room) : std::span<const std::byte>(chunk->begin(), chunk->end);
      __builtin_prefetch(chunk->next);
      visit(bytes);
      bytes_left -= bytes.size();
    }
  }

 private:
  std::span<const std::byte> load(const StoredBytes& stored, std::byte*& room) const;
  std::byte* copy_values() const;
  template <typename Key>
  void copy_sorted(std::byte* values) const;

  const HeldChunk* first_;
  std::size_t count_;
  std::size_t value_bytes_;
  std::size_t key_bytes_;
  Arena& scratch_;
  const TaskRunner& tasks_;
};

// Visits the groups that have rows, in parallel if they have many, and returns the mask of those groups. `worker` is
// below input.tasks->thread_count().
using HeldGroupVisitor = FunctionRef<void(std::size_t index, const HeldGroup& group, std::size_t worker)>;
const std::uint64_t* for_each_held_group(const FinishInput& input, HeldGroupVisitor visit);

// compute(group) for each group, and NULL for one with no rows.
template <typename Result, typename Compute>
Vector map_held_groups(const FinishInput& input, const Compute& compute) {
  auto* results = input.arena.allocate_zeroed<Result>(input.group_count);
  const auto visit = [&](std::size_t index, const HeldGroup& group, std::size_t) { results[index] = compute(group); };
  return flat_vector(results, for_each_held_group(input, visit));
}

}  // namespace tiercel
