#include "formats/csv/csv_blocks.h"

#include <algorithm>

namespace tiercel::csv {
namespace {

// How far before its nominal start a block usually starts, at most.
constexpr std::size_t kUsualRowBytes = 4096;

}  // namespace

std::uint64_t BlockCutter::nominal_end(std::size_t block) const {
  return std::min(table_.rows_begin + (block + 1) * table_.block_bytes, table_.rows_end);
}

// A thread that is ahead of the known cuts finds the missing ones itself, so none waits for another's task.
std::pair<std::uint64_t, std::uint64_t> BlockCutter::bounds_of(std::size_t block, FileWindow& window, Arena& arena) {
  const std::scoped_lock lock(mutex_);
  while (cuts_.size() <= block + 1) cut_next(window, arena);
  return {cuts_[block], cuts_[block + 1]};
}

// A long row is looked for in twice as many blocks each time, and all of them but the last stay empty.
void BlockCutter::cut_next(FileWindow& window, Arena& arena) {
  const std::uint64_t begin = cuts_.back();
  for (std::size_t block_count = 1;; block_count *= 2) {
    const std::size_t last = std::min(cuts_.size() - 1 + block_count, table_.block_count()) - 1;
    const std::uint64_t end = nominal_end(last);
    std::size_t size = end - begin;
    if (end != table_.rows_end) {
      const Stretch stretch{table_.file.get(), begin, window.fetch(begin, end)};
      arena.reset();
      size = whole_row_bytes(stretch.text, table_.dialect, arena);
      if (size == 0 && end - begin > table_.shape.max_row_bytes + 1 && end - begin > kBlockBytes) {
        throw row_too_long(stretch, 0, table_.shape.max_row_bytes);
      }
      if (size == 0) continue;
    }
    cuts_.resize(last + 1, begin);
    cuts_.push_back(begin + size);
    return;
  }
}

BlockReader::BlockReader(BlockCutter& cutter, MemoryPool& memory) : cutter_(cutter), window_(memory), arena_(memory) {
  window_.attach(*cutter.table_.file);
}

const Rows& BlockReader::read(std::size_t block) {
  const CsvTable& table = cutter_.table_;
  // Reading ahead of the lock keeps the system call out of it.
  const std::uint64_t start = block * table.block_bytes;
  window_.fetch(table.rows_begin + start - std::min(start, kUsualRowBytes), cutter_.nominal_end(block));
  const auto [begin, end] = cutter_.bounds_of(block, window_, arena_);
  arena_.reset();
  rows_ = Rows({table.file.get(), begin, window_.fetch(begin, end)}, table.dialect,
               table.shape.max_field_count == 1 ? BlankLines::kKeep : BlankLines::kSkip, arena_);
  rows_.enforce(table.shape);
  return rows_;
}

}  // namespace tiercel::csv
