#include "formats/csv/csv_blocks.h"

#include <algorithm>

namespace tiercel::csv {
namespace {

// How far before its nominal start a block usually starts, at most.
constexpr std::size_t kUsualRowBytes = 4096;

}  // namespace

void check_row_size(const Stretch& unfinished) {
  if (unfinished.text.size() <= kMaxRowBytes) return;
  throw error_at(ErrorCode::kLimitExceeded, unfinished, 0,
                 fmt::format("a row is longer than {} MiB", kMaxRowBytes >> 20))
      .hint("look for a quote that is never closed");
}

std::uint64_t BlockCutter::nominal_end(std::size_t block) const {
  return std::min(file_.rows_begin + (block + 1) * kBlockBytes, file_.version.size_bytes);
}

Rows BlockCutter::read(std::size_t block, std::size_t column_count, FileWindow& window, Arena& arena) {
  // Reading ahead of the lock keeps the system call out of it.
  window.fetch(block == 0 ? file_.rows_begin : nominal_end(block - 1) - kUsualRowBytes, nominal_end(block));
  const auto [begin, end] = bounds_of(block, window, arena);
  arena.reset();
  const Rows rows({&window.file(), begin, window.fetch(begin, end)}, dialect_,
                  column_count == 1 ? BlankLines::kKeep : BlankLines::kSkip, arena);
  rows.check(column_count);
  return rows;
}

// A thread that is ahead of the known cuts finds the missing ones itself, so none waits for another's task.
std::pair<std::uint64_t, std::uint64_t> BlockCutter::bounds_of(std::size_t block, FileWindow& window, Arena& arena) {
  const std::scoped_lock lock(mutex_);
  while (cuts_.size() <= block + 1) {
    const std::uint64_t begin = cuts_.back();
    const Stretch stretch{&window.file(), begin, window.fetch(begin, nominal_end(cuts_.size() - 1))};
    arena.reset();
    const std::size_t size = whole_row_bytes(stretch, dialect_, arena);
    if (size == 0) check_row_size(stretch);
    cuts_.push_back(begin + size);
  }
  return {cuts_[block], cuts_[block + 1]};
}

}  // namespace tiercel::csv
