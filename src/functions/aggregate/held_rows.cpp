#include "functions/aggregate/held_rows.h"

#include <algorithm>

#include "common/interruption.h"
#include "common/temp_file.h"
#include "functions/aggregate/order_encoder.h"
#include "types/vector_arrays.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::size_t kTaskRows = std::size_t{1} << 15;

template <typename Key>
struct Entry {
  Key key;
  const std::byte* value;

  bool operator<(const Entry& other) const { return key < other.key; }
};

template <typename Entry>
void merge_runs(const Entry* left, const Entry* right, const Entry* end, Entry* out) {
  const Entry* const middle = right;
  while (left != middle && right != end) {
    const bool takes_right = *right < *left;
    *out++ = *(takes_right ? right : left);
    right += takes_right ? 1 : 0;
    left += takes_right ? 0 : 1;
  }
  std::copy(right, end, std::copy(left, middle, out));
}

// A stable merge sort of the ascending runs that are there already: rows that came in order make one for each worker.
// Returns whichever of the two arrays has the result.
template <typename Entry>
Entry* sort_runs(Entry* entries, Entry* spare, std::size_t count) {
  while (true) {
    const Entry* const end = entries + count;
    const Entry* left = entries;
    const Entry* right = std::is_sorted_until(left, end);
    if (right == end) return entries;
    std::size_t merged_count = 0;
    for (; left != end; right = std::is_sorted_until(left, end), ++merged_count) {
      const Entry* const next = std::is_sorted_until(right, end);
      merge_runs(left, right, next, spare + (left - entries));
      left = next;
    }
    std::swap(entries, spare);
    if (merged_count == 1) return entries;
  }
}

// Sorts pieces that fit the cache, and then merges pairs of them, both in parallel.
template <typename Entry>
Entry* sort_entries(Entry* entries, Entry* spare, std::size_t count, const TaskRunner& tasks) {
  if (count <= kTaskRows) return sort_runs(entries, spare, count);
  tasks.run((count + kTaskRows - 1) / kTaskRows, [&](std::size_t piece, std::size_t /*worker*/) {
    const std::size_t first = piece * kTaskRows;
    const std::size_t size = std::min(kTaskRows, count - first);
    if (sort_runs(entries + first, spare + first, size) == spare + first)
      std::copy_n(spare + first, size, entries + first);
  });
  for (std::size_t width = kTaskRows; width < count; width *= 2, std::swap(entries, spare)) {
    tasks.run((count + 2 * width - 1) / (2 * width), [&](std::size_t pair, std::size_t /*worker*/) {
      const auto edge = [&](std::size_t run) { return std::min(run * width, count); };
      merge_runs(entries + edge(2 * pair), entries + edge(2 * pair + 1), entries + edge(2 * pair + 2),
                 spare + edge(2 * pair));
    });
  }
  return entries;
}

}  // namespace

template <typename Key>
void HeldGroup::copy_sorted(std::byte* values) const {
  auto* entries = scratch_.allocate<Entry<Key>>(2 * count_);
  Entry<Key>* next = entries;
  for_each_chunk([&](std::span<const std::byte> rows) {
    for (std::size_t at = 0; at < rows.size(); at += value_bytes_ + sizeof(Key), ++next) {
      next->value = &rows[at];
      std::memcpy(static_cast<void*>(&next->key), next->value + value_bytes_, sizeof(Key));
    }
  });
  const Entry<Key>* sorted = sort_entries(entries, entries + count_, count_, tasks_);
  dispatch_width(value_bytes_, [&](auto width) {
    for (std::size_t i = 0; i < count_; ++i) std::memcpy(values + i * width, sorted[i].value, width);
  });
}

bool HeldGroup::is_stored() const {
  std::size_t bytes_left = count_ * (value_bytes_ + key_bytes_);
  for (const HeldChunk* chunk = first_; bytes_left != 0; chunk = chunk->next) {
    if (chunk->stored()) return true;
    bytes_left -= static_cast<std::size_t>(chunk->end - chunk->begin());
  }
  return false;
}

std::span<const std::byte> HeldGroup::load(const StoredBytes& stored, std::byte*& room) const {
  throw_if_interrupted(InterruptScope::flag());
  if (room == nullptr) room = scratch_.allocate<std::byte>(HeldChunk::kMaxStoredBytes);
  stored.read(room);
  return {room, stored.size()};
}

std::byte* HeldGroup::copy_values() const {
  auto* values = scratch_.allocate<std::byte>(count_ * value_bytes_);
  if (key_bytes_ == 0) {
    std::byte* next = values;
    for_each_chunk([&](std::span<const std::byte> rows) { next = std::ranges::copy(rows, next).out; });
  } else if (key_bytes_ == sizeof(StringRef)) {
    copy_sorted<StringRef>(values);
  } else {
    copy_sorted<std::int64_t>(values);
  }
  return values;
}

const std::uint64_t* for_each_held_group(const FinishInput& input, HeldGroupVisitor visit) {
  const std::size_t group_count = input.group_count;
  const auto* firsts = to_lane(input.states[0], group_count, Lane::kInt64, input.arena).values<std::int64_t>();
  const auto* counts = to_lane(input.states[2], group_count, Lane::kInt64, input.arena).values<std::size_t>();
  const std::size_t value_bytes = lane_bytes(held_lane(input.arguments[0].layout().lane));
  const std::size_t key_bytes =
      input.arguments.size() > 1 ? lane_bytes(OrderEncoder(input.arguments.subspan(1)).lane()) : 0;

  auto* has_rows = input.arena.allocate_zeroed<std::uint64_t>(mask_words(group_count));
  std::vector<std::size_t> task_edges = {0};
  for (std::size_t group = 0, task_rows = 0; group < group_count; ++group) {
    if (counts[group] != 0) set_bit(has_rows, group);
    task_rows += counts[group];
    if (task_rows < kTaskRows && group + 1 < group_count) continue;
    task_edges.push_back(group + 1);
    task_rows = 0;
  }
  std::vector<std::optional<Arena>> scratches(input.tasks->thread_count());
  input.tasks->run(task_edges.size() - 1, [&](std::size_t task, std::size_t worker) {
    Arena& scratch = scratches[worker] ? *scratches[worker] : scratches[worker].emplace(input.arena.pool());
    for (std::size_t group = task_edges[task]; group < task_edges[task + 1]; ++group) {
      if (counts[group] == 0) continue;
      if (group + 1 < group_count) __builtin_prefetch(std::bit_cast<const void*>(firsts[group + 1]));
      scratch.reset();
      const auto* first = std::bit_cast<const HeldChunk*>(firsts[group]);
      visit(group, {first, counts[group], value_bytes, key_bytes, scratch, *input.tasks}, worker);
    }
  });
  return has_rows;
}

}  // namespace tiercel
