#include "execution/batch_scan.h"

#include <algorithm>

#include "execution/batch_collection.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class BatchScan final : public Source {
 public:
  BatchScan(const BatchList& list, std::vector<std::size_t> positions, std::uint64_t first_row, std::uint64_t end_row,
            QueryContext& context)
      : list_(list), positions_(std::move(positions)), first_row_(first_row), end_row_(end_row), context_(context) {}

  std::size_t prepare() override {
    std::uint64_t position = 0;
    for (std::size_t index = 0; index < list_.batch_count(); ++index) {
      const std::size_t row_count = list_.rows_in(index);
      const std::uint64_t begin = std::max(position, first_row_);
      const std::uint64_t end = std::min(position + row_count, end_row_);
      if (begin < end) parts_.push_back({index, begin - position, end - begin});
      position += row_count;
    }
    parts_per_morsel_ = batches_per_morsel(parts_.size(), context_.scheduler.thread_count());
    return (parts_.size() + parts_per_morsel_ - 1) / parts_per_morsel_;
  }

  std::unique_ptr<MorselStream> open() override { return std::make_unique<Stream>(*this); }

 private:
  struct Part {
    std::size_t index;
    std::size_t first_row;
    std::size_t row_count;
  };

  class Stream final : public MorselStream {
   public:
    explicit Stream(const BatchScan& scan) : scan_(scan), arena_(scan.context_.memory) {}

    void start(std::size_t morsel) override {
      next_ = morsel * scan_.parts_per_morsel_;
      end_ = std::min(next_ + scan_.parts_per_morsel_, scan_.parts_.size());
    }

    bool next(Batch& batch) override {
      if (next_ == end_) return false;
      const Part& part = scan_.parts_[next_++];
      arena_.reset();
      const Batch& whole = scan_.list_.read(part.index, room_, arena_);
      batch.row_count = part.row_count;
      batch.columns.clear();
      for (const std::size_t position : scan_.positions_) {
        batch.columns.push_back(slice(whole.columns[position], part.first_row, part.row_count, arena_));
      }
      return true;
    }

   private:
    const BatchScan& scan_;
    Arena arena_;
    Batch room_;
    std::size_t next_ = 0;
    std::size_t end_ = 0;
  };

  const BatchList& list_;
  std::vector<std::size_t> positions_;
  std::uint64_t first_row_;
  std::uint64_t end_row_;
  QueryContext& context_;
  std::vector<Part> parts_;
  std::size_t parts_per_morsel_ = 1;
};

}  // namespace

std::unique_ptr<Source> scan_batches(const BatchList& list, std::vector<std::size_t> positions, std::uint64_t first_row,
                                     std::uint64_t end_row, QueryContext& context) {
  return std::make_unique<BatchScan>(list, std::move(positions), first_row, end_row, context);
}

}  // namespace tiercel
