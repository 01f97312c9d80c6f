#include "execution/spill/spillable_rows.h"

#include <algorithm>

#include "types/vector_ops.h"

namespace tiercel {

class SpillableRows::PageSink final : public Sink {
 public:
  struct NumberedPage {
    std::size_t sequence;
    Page page;
  };

  explicit PageSink(OperatorBudget& budget) : budget_(budget) {}

  std::unique_ptr<LocalSink> open_local() override { return std::make_unique<Local>(*this); }
  void finish() override { std::ranges::stable_sort(pages_, {}, &NumberedPage::sequence); }
  std::span<const NumberedPage> pages() const { return pages_; }

 private:
  class Local final : public LocalSink {
   public:
    explicit Local(PageSink& sink)
        : sink_(sink), writer_(sink.budget_.writer()), scratch_(sink.budget_.context().memory) {}

    void begin_morsel(std::size_t sequence) override { sequence_ = sequence; }

    void consume(const Batch& batch) override {
      scratch_.reset();
      pages_.push_back({sequence_, write_page(batch, writer_, scratch_)});
    }

    void close() override {
      writer_.flush();
      const std::scoped_lock lock(sink_.mutex_);
      std::ranges::move(pages_, std::back_inserter(sink_.pages_));
    }

   private:
    PageSink& sink_;
    TempWriter writer_;
    Arena scratch_;
    std::size_t sequence_ = 0;
    std::vector<NumberedPage> pages_;
  };

  OperatorBudget& budget_;
  std::mutex mutex_;
  std::vector<NumberedPage> pages_;  // Guarded by mutex_ until finish().
};

class SpillableRows::Scan final : public Source {
 public:
  Scan(const SpillableRows& rows, std::vector<std::size_t> positions, std::uint64_t first_row, std::uint64_t end_row)
      : rows_(rows),
        in_memory_(rows.in_memory_.scan(positions, first_row, end_row)),
        positions_(std::move(positions)),
        first_row_(first_row),
        end_row_(end_row) {}

  std::size_t prepare() override {
    if (!rows_.budget_.has_overflowed()) return in_memory_->prepare();
    std::uint64_t position = 0;
    for (const auto& [sequence, page] : rows_.pages_->pages()) {
      const std::uint64_t begin = std::max(position, first_row_);
      const std::uint64_t end = std::min(position + page.row_count, end_row_);
      if (begin < end) parts_.push_back({&page, begin - position, end - begin});
      position += page.row_count;
    }
    parts_per_morsel_ = batches_per_morsel(parts_.size(), rows_.budget_.context().scheduler.thread_count());
    return (parts_.size() + parts_per_morsel_ - 1) / parts_per_morsel_;
  }

  std::unique_ptr<MorselStream> open() override {
    return rows_.budget_.has_overflowed() ? std::make_unique<Stream>(*this) : in_memory_->open();
  }

 private:
  struct Part {
    const Page* page;
    std::size_t first_row;
    std::size_t row_count;
  };

  class Stream final : public MorselStream {
   public:
    explicit Stream(const Scan& scan) : scan_(scan), arena_(scan.rows_.budget_.context().memory) {}

    void start(std::size_t morsel) override {
      next_ = morsel * scan_.parts_per_morsel_;
      end_ = std::min(next_ + scan_.parts_per_morsel_, scan_.parts_.size());
    }

    bool next(Batch& batch) override {
      if (next_ == end_) return false;
      const Part& part = scan_.parts_[next_++];
      arena_.reset();
      part.page->read(stored_, arena_);
      batch.row_count = part.row_count;
      batch.columns.clear();
      for (const std::size_t position : scan_.positions_) {
        batch.columns.push_back(slice(stored_.columns[position], part.first_row, part.row_count, arena_));
      }
      return true;
    }

   private:
    const Scan& scan_;
    Arena arena_;
    Batch stored_;
    std::size_t next_ = 0;
    std::size_t end_ = 0;
  };

  const SpillableRows& rows_;
  std::unique_ptr<Source> in_memory_;
  std::vector<std::size_t> positions_;
  std::uint64_t first_row_;
  std::uint64_t end_row_;
  std::vector<Part> parts_;
  std::size_t parts_per_morsel_ = 1;
};

SpillableRows::SpillableRows(std::vector<std::size_t> positions, std::string_view name, QueryContext& context,
                             bool can_spill)
    : budget_(name, context, can_spill),
      pages_(std::make_unique<PageSink>(budget_)),
      in_memory_(std::move(positions), context) {
  in_memory_.overflow_into(*pages_, budget_, 0);
}

SpillableRows::~SpillableRows() = default;

std::unique_ptr<Source> SpillableRows::scan(std::vector<std::size_t> positions, std::uint64_t first_row,
                                            std::uint64_t end_row) const {
  return std::make_unique<Scan>(*this, std::move(positions), first_row, end_row);
}

}  // namespace tiercel
