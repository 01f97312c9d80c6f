#include "storage/row_group_scan.h"

#include <algorithm>

namespace tiercel {
namespace {

// Fewer rows than this are not worth waking a thread for.
constexpr std::size_t kMinMorselRows = 8 * kBlockRows;
// With this many, the threads finish at nearly the same time.
constexpr std::size_t kMorselsPerThread = 8;

struct Morsel {
  std::size_t row_group;
  RowSpan rows;
};

class RowGroupScan final : public SourceScan {
 public:
  RowGroupScan(std::span<const RowGroupPtr> row_groups, std::vector<ColumnLayout> layouts, std::size_t thread_count)
      : row_groups_(row_groups), layouts_(std::move(layouts)), thread_count_(thread_count) {
    morsels_.reserve(row_groups.size());
    for (std::size_t i = 0; i < row_groups.size(); ++i) morsels_.push_back({i, {0, row_groups[i]->row_count()}});
  }

  std::size_t morsel_count() const override { return morsels_.size(); }
  std::unique_ptr<MorselReader> make_reader() const override { return std::make_unique<Reader>(*this); }
  std::size_t row_group_of(std::size_t morsel) const override { return morsels_[morsel].row_group; }

  std::vector<std::size_t> refine(std::vector<std::size_t> morsels) override {
    std::size_t row_count = 0;
    for (const std::size_t morsel : morsels) row_count += morsels_[morsel].rows.count;
    const std::size_t even_share = row_count / (thread_count_ * kMorselsPerThread);
    if (thread_count_ == 1 || even_share >= kRowGroupRows) return morsels;
    std::vector<std::size_t> pieces;
    for (const std::size_t morsel : morsels) cut(morsels_[morsel], std::max(even_share, kMinMorselRows), pieces);
    return pieces;
  }

 private:
  class Reader final : public MorselReader {
   public:
    explicit Reader(const RowGroupScan& scan) : scan_(scan) {}

    ZoneVerdict judge(std::size_t morsel, std::size_t column, const ColumnFilter& filter) override {
      return scan_.row_groups_[scan_.row_group_of(morsel)]->segment(column)->judge(filter, scan_.layouts_[column]);
    }
    std::size_t open(std::size_t morsel) override {
      row_group_ = scan_.row_groups_[scan_.row_group_of(morsel)].get();
      rows_ = scan_.morsels_[morsel].rows;
      return rows_.count;
    }
    void filter(std::size_t column, const ColumnFilter& filter, std::uint64_t* mask, std::size_t /*row_count*/,
                Arena& arena) override {
      row_group_->segment(column)->filter(filter, scan_.layouts_[column], rows_, mask, arena);
    }
    Vector read(std::size_t column, const RowSelection& selection, Arena& arena) override {
      return row_group_->segment(column)->read(rows_.first, selection, scan_.layouts_[column], arena);
    }

   private:
    const RowGroupScan& scan_;
    const RowGroup* row_group_ = nullptr;
    RowSpan rows_;
  };

  // Into nearly equal runs of whole blocks.
  void cut(Morsel whole, std::size_t wanted_rows, std::vector<std::size_t>& pieces) {
    const std::size_t piece_count = std::max<std::size_t>((whole.rows.count + wanted_rows / 2) / wanted_rows, 1);
    const std::size_t step =
        (whole.rows.count + piece_count * kBlockRows - 1) / (piece_count * kBlockRows) * kBlockRows;
    for (std::size_t first = 0; first < whole.rows.count; first += step) {
      pieces.push_back(morsels_.size());
      morsels_.push_back({whole.row_group, {whole.rows.first + first, std::min(step, whole.rows.count - first)}});
    }
  }

  std::span<const RowGroupPtr> row_groups_;
  std::vector<ColumnLayout> layouts_;
  std::size_t thread_count_;
  std::vector<Morsel> morsels_;
};

}  // namespace

std::unique_ptr<SourceScan> scan_row_groups(std::span<const RowGroupPtr> row_groups, std::vector<ColumnLayout> layouts,
                                            std::size_t thread_count) {
  return std::make_unique<RowGroupScan>(row_groups, std::move(layouts), thread_count);
}

}  // namespace tiercel
