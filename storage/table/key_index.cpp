#include "storage/table/key_index.h"

#include <algorithm>

namespace tiercel {
namespace {

// New hints are merged with each run that is at most this many times as large as what it joins.
constexpr std::size_t kRunGrowth = 4;
// Small runs are always cleared of deleted rows, so that a key that is deleted and inserted over and over leaves no
// long trail. Larger ones are cleared only if that could shrink them by a quarter.
constexpr std::size_t kSmallRunHints = 16 * 1024;

bool is_worth_clearing(const KeyIndex::Run& run, std::uint64_t removed_rows) {
  const std::uint64_t removed_since = removed_rows - run.removed_rows;
  return removed_since != 0 && (run.hints->size() <= kSmallRunHints || removed_since * 4 >= run.hints->size());
}

}  // namespace

KeyIndex KeyIndex::load(RecordReader& reader, MemoryPool& memory) {
  KeyIndex index;
  for (std::size_t count = reader.read_count(); count > 0; --count) {
    index.runs_.push_back({std::make_shared<HintRun>(reader, memory)});
  }
  return index;
}

void KeyIndex::save(RecordWriter& writer) const {
  writer.write_unsigned(runs_.size());
  for (const Run& run : runs_) run.hints->save(writer);
}

std::uint64_t KeyIndex::hint_count() const {
  std::uint64_t count = 0;
  for (const Run& run : runs_) count += run.hints->size();
  return count;
}

void KeyIndex::add(std::span<std::uint64_t> hints, HintFormat format, std::uint64_t removed_rows,
                   FunctionRef<bool(RowId)> exists, MemoryPool& memory, Scheduler* scheduler) {
  if (hints.empty()) return;
  std::size_t kept_runs = runs_.size();
  std::size_t total = hints.size();
  while (kept_runs != 0 && runs_[kept_runs - 1].hints->size() <= kRunGrowth * total) {
    total += runs_[--kept_runs].hints->size();
  }

  Run merged = {.removed_rows = removed_rows};
  Buffer storage;
  if (kept_runs != runs_.size()) {
    storage = memory.allocate(total * sizeof(std::uint64_t));
    auto* next = storage.as<std::uint64_t>();
    for (const Run& run : std::span(runs_).subspan(kept_runs)) {
      const bool clears = is_worth_clearing(run, removed_rows);
      if (!clears) merged.removed_rows = std::min(merged.removed_rows, run.removed_rows);
      const HintFormat earlier_format = run.hints->format();
      for (std::size_t page = 0; page < run.hints->page_count(); ++page) {
        for (const std::uint64_t hint : run.hints->page_hints(page)) {
          const RowId row = earlier_format.row_of(hint);
          if (!clears || exists(row)) *next++ = format.hint(hint, row);
        }
      }
    }
    hints = {storage.as<std::uint64_t>(), std::ranges::copy(hints, next).out};
  }
  merged.hints = std::make_shared<HintRun>(hints, format, memory, scheduler);
  runs_.resize(kept_runs);
  runs_.push_back(std::move(merged));
}

}  // namespace tiercel
