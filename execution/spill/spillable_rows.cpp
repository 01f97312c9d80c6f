#include "execution/spill/spillable_rows.h"

#include <algorithm>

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
  return scan_batches(*this, std::move(positions), first_row, end_row, budget_.context());
}

std::size_t SpillableRows::batch_count() const {
  return budget_.has_overflowed() ? pages_->pages().size() : in_memory_.batches().size();
}

std::size_t SpillableRows::rows_in(std::size_t index) const {
  return budget_.has_overflowed() ? pages_->pages()[index].page.row_count : in_memory_.batches()[index].row_count;
}

const Batch& SpillableRows::read(std::size_t index, Batch& room, Arena& arena) const {
  if (!budget_.has_overflowed()) return in_memory_.batches()[index];
  pages_->pages()[index].page.read(room, arena);
  return room;
}

}  // namespace tiercel
