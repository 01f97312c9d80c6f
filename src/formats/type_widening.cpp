#include "formats/type_widening.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <unordered_set>

namespace tiercel {
namespace {

std::vector<std::size_t> numbers_below(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// How far one scan has come. It opens a morsel at most once.
struct ScanProgress {
  ScanOptions options;
  std::optional<std::vector<std::size_t>> unpruned;  // Before they were refined.
  std::size_t wanted_count = 0;
  std::atomic<std::size_t> opened_count = 0;

  bool is_complete() const { return opened_count == wanted_count; }
  bool covers(const std::vector<std::size_t>& columns) const {
    const std::unordered_set<std::size_t> scanned(options.columns.begin(), options.columns.end());
    return std::ranges::all_of(columns, [&](std::size_t column) { return scanned.contains(column); });
  }
};

class CountingReader final : public MorselReader {
 public:
  CountingReader(std::unique_ptr<MorselReader> reader, ScanProgress& progress)
      : reader_(std::move(reader)), progress_(progress) {}

  ZoneVerdict judge(std::size_t morsel, std::size_t column, const ColumnFilter& filter) override {
    return reader_->judge(morsel, column, filter);
  }
  std::size_t open(std::size_t morsel) override {
    const std::size_t row_count = reader_->open(morsel);
    ++progress_.opened_count;
    return row_count;
  }
  const std::uint64_t* candidates() override { return reader_->candidates(); }
  void filter(std::size_t column, const ColumnFilter& filter, std::uint64_t* mask, std::size_t row_count,
              Arena& arena) override {
    reader_->filter(column, filter, mask, row_count, arena);
  }
  Vector read(std::size_t column, const RowSelection& selection, Arena& arena) override {
    return reader_->read(column, selection, arena);
  }

 private:
  std::unique_ptr<MorselReader> reader_;
  ScanProgress& progress_;
};

class CountingScan final : public SourceScan {
 public:
  CountingScan(std::unique_ptr<SourceScan> scan, ScanProgress& progress) : scan_(std::move(scan)), progress_(progress) {
    progress.wanted_count = scan_->morsel_count();
  }

  std::size_t morsel_count() const override { return scan_->morsel_count(); }
  std::unique_ptr<MorselReader> make_reader() const override {
    return std::make_unique<CountingReader>(scan_->make_reader(), progress_);
  }
  std::size_t row_group_of(std::size_t morsel) const override { return scan_->row_group_of(morsel); }
  std::vector<std::size_t> refine(std::vector<std::size_t> morsels) override {
    progress_.unpruned = morsels;
    morsels = scan_->refine(std::move(morsels));
    progress_.wanted_count = morsels.size();
    return morsels;
  }

 private:
  std::unique_ptr<SourceScan> scan_;
  ScanProgress& progress_;
};

}  // namespace

class TypeGuesses::WatchedSource final : public TableSource {
 public:
  WatchedSource(SourcePtr source, TypeGuesses& guesses) : source_(std::move(source)), guesses_(guesses) {}

  const Schema& schema() const override { return source_->schema(); }
  double estimated_row_count() const override { return source_->estimated_row_count(); }
  std::optional<std::uint64_t> exact_row_count() const override { return source_->exact_row_count(); }
  ColumnStatistics statistics(std::size_t column) const override { return source_->statistics(column); }
  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override {
    ScanProgress& progress = scans_.emplace_back();
    progress.options = options;
    return std::make_unique<CountingScan>(source_->scan(options), progress);
  }
  std::size_t hidden_column_count() const override { return source_->hidden_column_count(); }
  std::size_t part_count() const override { return source_->part_count(); }
  std::vector<Value> part_values(std::size_t column) const override { return source_->part_values(column); }
  SourcePtr keep_parts(std::span<const std::size_t> parts) const override {
    SourcePtr kept = source_->keep_parts(parts);
    if (kept == nullptr || !guesses_.is_pending()) return kept;
    is_replaced_ = true;
    return guesses_.watched_.emplace_back(std::make_shared<WatchedSource>(std::move(kept), guesses_));
  }

  void expect(std::vector<std::size_t> columns) { expected_.push_back(std::move(columns)); }

  void confirm(Scheduler& scheduler, MemoryPool& memory, bool may_lack_columns) {
    if (expected_.empty() && !is_replaced_) expect(numbers_below(schema().size()));
    // What one scan has pruned, such as other partitions, stays unread, unless a second scan may want it.
    const bool is_only_scan = expected_.size() == 1 && scans_.size() == 1;
    for (const std::vector<std::size_t>& columns : expected_) {
      const auto has_checked = [&](const ScanProgress& scan) { return scan.is_complete() && scan.covers(columns); };
      if ((columns.empty() && !may_lack_columns) || std::ranges::any_of(scans_, has_checked)) continue;
      check({columns, scheduler.thread_count(), &memory}, is_only_scan ? scans_[0].unpruned : std::nullopt, scheduler);
    }
  }

 private:
  void check(const ScanOptions& options, const std::optional<std::vector<std::size_t>>& unpruned,
             Scheduler& scheduler) const {
    const std::unique_ptr<SourceScan> pass = source_->scan(options);
    const std::vector<std::size_t> morsels = pass->refine(unpruned ? *unpruned : numbers_below(pass->morsel_count()));
    std::vector<std::unique_ptr<MorselReader>> readers(scheduler.thread_count());
    scheduler.parallel_for(morsels.size(), [&](std::size_t task, std::size_t worker) {
      if (!readers[worker]) readers[worker] = pass->make_reader();
      readers[worker]->open(morsels[task]);
    });
  }

  SourcePtr source_;
  TypeGuesses& guesses_;
  mutable bool is_replaced_ = false;  // By one of fewer parts, which is watched in its place.
  std::vector<std::vector<std::size_t>> expected_;
  mutable std::deque<ScanProgress> scans_;  // Only the statement's thread starts a scan.
};

bool TypeGuesses::may_guess() {
  if (!allowed_) return false;
  ++guess_count_;
  return true;
}

bool TypeGuesses::may_defer() {
  has_deferred_ |= allowed_;
  return allowed_;
}

TypeGuesses::SourcePtr TypeGuesses::watch(FunctionRef<SourcePtr()> open) {
  const std::size_t earlier_count = guess_count_;
  SourcePtr source = open();
  if (guess_count_ == earlier_count) return source;
  return watched_.emplace_back(std::make_shared<WatchedSource>(std::move(source), *this));
}

void TypeGuesses::expect_scan(const TableSource& source, std::vector<std::size_t> columns) {
  const auto found = std::ranges::find_if(watched_, [&](const auto& watched) { return watched.get() == &source; });
  if (found != watched_.end()) (*found)->expect(std::move(columns));
}

bool TypeGuesses::may_have_caused(const Error& error) const {
  constexpr ErrorCode kCodes[] = {ErrorCode::kConversion,     ErrorCode::kTypeMismatch, ErrorCode::kInvalidArgument,
                                  ErrorCode::kOutOfRange,     ErrorCode::kCardinality,  ErrorCode::kConstraint,
                                  ErrorCode::kDivisionByZero, ErrorCode::kAmbiguousName};
  const bool lacks_column = may_lack_columns_ && error.code() == ErrorCode::kUnknownColumn;
  return is_pending() && (lacks_column || std::ranges::count(kCodes, error.code()) != 0);
}

void TypeGuesses::confirm(Scheduler& scheduler, MemoryPool& memory) {
  for (const auto& source : watched_) source->confirm(scheduler, memory, may_lack_columns_);
  watched_.clear();
  has_deferred_ = false;
}

void TypeGuesses::abandon() {
  forbid();
  watched_.clear();
  has_deferred_ = false;
}

}  // namespace tiercel
