#include "execution/spill/partitions.h"

#include <algorithm>
#include <numeric>

namespace tiercel {
namespace {

// Several joins of one pipeline may each have a buffer.
constexpr std::size_t kBuffersInWorkerBytes = 3;

}  // namespace

Fanout Fanout::suiting(const OperatorBudget& budget, unsigned level) {
  constexpr std::size_t kLeastPageBytes = 8 << 10;
  const std::size_t count = budget.worker_bytes() / kBuffersInWorkerBytes / kLeastPageBytes;
  return {static_cast<unsigned>(std::bit_width(std::clamp<std::size_t>(count, 8, 256)) - 1), level};
}

PartitionWriter::PartitionWriter(Fanout fanout, OperatorBudget& budget)
    : fanout_(fanout), context_(budget.context()), writer_(budget.writer()), partitions_(fanout.count()) {}

void PartitionWriter::write(const Batch& rows, const std::uint64_t* hashes, PreparePage prepare) {
  const Fanout fanout = fanout_;
  const std::size_t row_count = rows.row_count;
  const Buffer places = context_.memory.allocate(row_count * (sizeof(RowIndex) + 1));
  auto* const order = places.as<RowIndex>();
  auto* const targets = reinterpret_cast<std::uint8_t*>(order + row_count);
  std::vector<RowIndex> next(fanout.count() + 1);
  for (std::size_t row = 0; row < row_count; ++row) {
    targets[row] = static_cast<std::uint8_t>(fanout.partition_of(hashes[row]));
  }
  for (std::size_t row = 0; row < row_count; ++row) ++next[targets[row] + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (RowIndex row = 0; row < row_count; ++row) order[next[targets[row]]++] = row;

  Arena scratch(context_.memory);
  Batch page;
  for (std::size_t partition = 0, first = 0; partition < fanout.count(); ++partition) {
    for (; first < next[partition]; first += page.row_count) {
      context_.check_interrupt();
      scratch.reset();
      gather_rows(rows, {order + first, std::min(kBatchRows, next[partition] - first)}, page, scratch);
      prepare(page, scratch);
      partitions_[partition].push_back(write_page(page, writer_, scratch));
    }
  }
}

void PartitionWriter::finish(std::vector<Partition>& partitions) {
  writer_.flush();
  partitions.resize(partitions_.size());
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    std::ranges::move(partitions_[i], std::back_inserter(partitions[i]));
    partitions_[i] = Partition();
  }
}

BufferedPartitionWriter::BufferedPartitionWriter(std::span<const ColumnLayout> layouts, Fanout fanout,
                                                 OperatorBudget& budget)
    : budget_(budget),
      rows_(layouts, budget.context().memory),
      hashes_(budget.context().memory),
      writer_(fanout, budget) {}

void BufferedPartitionWriter::add(const Batch& batch, const std::uint64_t* hashes, Arena& scratch) {
  constexpr std::size_t kExtraRowBytes = 2 * sizeof(std::uint64_t);
  const std::size_t first = rows_.row_count();
  hashes_.resize(first + batch.row_count);
  std::copy_n(hashes, batch.row_count, hashes_.data() + first);
  const std::size_t capacity_bytes = first == 0 ? budget_.worker_bytes() / kBuffersInWorkerBytes : 0;
  if (rows_.fill(batch, capacity_bytes, kExtraRowBytes, scratch)) flush();
}

void BufferedPartitionWriter::flush() {
  if (rows_.row_count() == 0) return;
  writer_.write(rows_.rows(), hashes_.data(), [](Batch&, Arena&) {});
  rows_.clear();
  hashes_ = GroupArray<std::uint64_t>(budget_.context().memory);
}

void BufferedPartitionWriter::finish(std::vector<Partition>& partitions) {
  flush();
  writer_.finish(partitions);
}

}  // namespace tiercel
