#include "execution/write/row_group_queue.h"

#include "tests/types/random_vectors.h"

namespace tiercel::test {
namespace {

constexpr std::size_t kGroupRows = 100;
constexpr std::size_t kWorkers = 4;
constexpr std::size_t kMaxBytes = 1000;
constexpr std::size_t kMaxBatchRows = 30;

struct Outcome {
  std::vector<std::size_t> group_sizes;
  std::size_t most_waiting_rows = 0;
};

// Interleaves workers over morsels of random sizes, and checks that the groups have every row in order. A row is named
// by its position, which HeldRows::first_row carries.
Outcome run_workers(std::uint64_t seed, std::size_t max_morsel_rows, std::size_t max_waiting_rows,
                    std::size_t row_bytes = 0) {
  MemoryPool pool;
  RandomVectors random(seed, pool);
  RowGroupQueue queue(kGroupRows, max_waiting_rows, kMaxBytes);
  std::map<PendingRowGroup::Position, std::vector<HeldRows>> groups;
  Outcome outcome;
  std::size_t waiting_rows = 0;
  const auto take_groups = [&] {
    while (const std::optional<PendingRowGroup> group = queue.take()) {
      for (const HeldRows& rows : group->rows) waiting_rows -= rows.row_count;
      EXPECT_TRUE(groups.emplace(group->position, group->rows).second);
    }
    outcome.most_waiting_rows = std::max(outcome.most_waiting_rows, waiting_rows);
  };

  struct Morsel {
    std::size_t sequence;
    std::size_t next_row;
    std::size_t end_row;
  };
  std::vector<Morsel> active;
  std::size_t total_rows = 0;
  for (std::size_t sequence = 0; sequence < 40 || !active.empty(); take_groups()) {
    if (sequence < 40 && active.size() < kWorkers) {
      const std::size_t row_count = random.below(4) == 0 ? 0 : random.below(max_morsel_rows);
      active.push_back({sequence, total_rows, total_rows + row_count});
      total_rows += row_count;
      queue.begin_morsel(sequence++);
    }
    const auto morsel = active.begin() + static_cast<std::ptrdiff_t>(random.below(active.size()));
    if (const std::size_t count = std::min(1 + random.below(kMaxBatchRows), morsel->end_row - morsel->next_row);
        count != 0) {
      queue.add(morsel->sequence, {.first_row = std::exchange(morsel->next_row, morsel->next_row + count),
                                   .row_count = count,
                                   .row_bytes = row_bytes});
      waiting_rows += count;
    } else {
      queue.end_morsel(morsel->sequence);
      active.erase(morsel);
    }
  }
  queue.close();
  take_groups();

  std::size_t next_row = 0;
  for (const auto& [position, group] : groups) {
    const std::size_t first_row = next_row;
    for (const HeldRows& rows : group) EXPECT_EQ(rows.first_row, std::exchange(next_row, next_row + rows.row_count));
    outcome.group_sizes.push_back(next_row - first_row);
  }
  EXPECT_EQ(next_row, total_rows);
  return outcome;
}

TEST(RowGroupQueue, AllGroupsButTheLastAreFull) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const std::vector<std::size_t> sizes = run_workers(seed, 250, 1'000'000).group_sizes;
    EXPECT_EQ(std::count(sizes.begin(), sizes.end() - 1, kGroupRows), std::ssize(sizes) - 1);
  }
}

TEST(RowGroupQueue, HugeMorselsDoNotPileUp) {
  constexpr std::size_t kMaxWaitingRows = 3 * kGroupRows;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Outcome outcome = run_workers(seed, 5000, kMaxWaitingRows);
    EXPECT_LE(outcome.most_waiting_rows, (kWorkers + 1) * kMaxWaitingRows);
    EXPECT_LE(std::ranges::max(outcome.group_sizes), kGroupRows);
  }
}

TEST(RowGroupQueue, WideRowsAreBoundedInBytes) {
  constexpr std::size_t kRowBytes = 25;
  constexpr std::size_t kRowsThatFit = kMaxBytes / kRowBytes;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Outcome outcome = run_workers(seed, 5000, 1'000'000, kRowBytes);
    EXPECT_LE(outcome.most_waiting_rows, (kWorkers + 1) * kRowsThatFit);
    EXPECT_LT(std::ranges::max(outcome.group_sizes), kRowsThatFit + kMaxBatchRows);
  }
}

}  // namespace
}  // namespace tiercel::test
