#include "formats/arrow/arrow_producer.h"

#include <algorithm>

#include "formats/arrow/arrow_export.h"
#include "formats/arrow/arrow_filters.h"
#include "types/filtering_scan.h"

namespace tiercel {
namespace {

// The first instalment is one batch, for a LIMIT's sake. They then grow to so many rows for each thread.
constexpr std::size_t kInstalmentRowsPerThread = 256 * kBatchRows;
constexpr std::size_t kInstalmentGrowth = 8;
// A table of unknown size is taken for large, so that it is not chosen as the build side of a join.
constexpr double kAssumedRows = 1e7;

class ProducerScan final : public InstalmentScan {
 public:
  ProducerScan(const ArrowProducer& producer, const ScanOptions& options, std::shared_ptr<MemoryPool> memory)
      : producer_(producer),
        memory_(std::move(memory)),
        columns_(options.columns),
        max_rows_(options.thread_count * kInstalmentRowsPerThread) {
    if (columns_.empty()) columns_.push_back(0);
    std::ranges::sort(columns_);
    columns_.erase(std::unique(columns_.begin(), columns_.end()), columns_.end());
  }

  void offer_filter(std::size_t column, const ColumnFilter& filter) override {
    const ArrowField& field = producer_.fields[column];
    for (const auto& [comparison, values] : arrow_comparisons(field.values, filter)) {
      tiercel_filter& offered = filters_.emplace_back(tiercel_filter{column, comparison});
      if (values.empty()) continue;
      const ExportedColumn& exported = operands_.emplace_back(export_values(field.values.type, values, memory_));
      offered.schema = exported.schema.get();
      offered.values = exported.array.get();
    }
  }
  std::string describe_filters() const override {
    return filters_.empty() ? "" : fmt::format("{} offered to the producer", filters_.size());
  }

  bool has_more() const override { return reader_ && !reader_->has_ended(); }

  void advance() override {
    if (!reader_) open_stream();
    scan_.reset();
    rows_.reset();
    const std::shared_ptr<const ArrowBatches> batches = reader_->read(wanted_rows_);
    wanted_rows_ = std::min(max_rows_, std::max(wanted_rows_, batches->row_count()) * kInstalmentGrowth);
    rows_ = make_piece_source({}, batches->row_counts(),
                              [this, batches](const PieceRows& rows, std::size_t column, Arena& arena) {
                                return batches->read(rows, positions_[column], arena);
                              });
    scan_ = rows_->scan({});
  }

  std::size_t morsel_count() const override { return scan_ ? scan_->morsel_count() : 0; }
  std::unique_ptr<MorselReader> make_reader() const override { return scan_->make_reader(); }

 private:
  void open_stream() {
    stream_ = producer_.open({columns_.data(), columns_.size(), filters_.data(), filters_.size()});
    const std::vector<ArrowField>& given = reader_.emplace(*stream_.get(), memory_).fields();
    const std::vector<ArrowField>& all = producer_.fields;
    if (given.size() != all.size() && given.size() != columns_.size()) {
      throw Error(ErrorCode::kInvalidArgument,
                  "the Arrow stream has {} columns, not all {} or the {} that were asked for", given.size(), all.size(),
                  columns_.size());
    }
    positions_.resize(all.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const ArrowField& promised = all[columns_[i]];
      const Type& type = given[positions_[columns_[i]] = given.size() == all.size() ? columns_[i] : i].values.type;
      if (type == promised.values.type) continue;
      throw Error(ErrorCode::kTypeMismatch, "the Arrow stream has {} in column \"{}\", whose schema says {}",
                  type.name(), promised.name, promised.values.type.name());
    }
  }

  const ArrowProducer& producer_;
  std::shared_ptr<MemoryPool> memory_;
  std::vector<std::size_t> columns_;
  std::vector<std::size_t> positions_;  // Of each of the table's columns, in the stream.
  std::deque<ExportedColumn> operands_;
  std::vector<tiercel_filter> filters_;
  std::size_t wanted_rows_ = kBatchRows;
  std::size_t max_rows_;
  ArrowStream stream_;
  std::optional<ArrowStreamReader> reader_;
  std::shared_ptr<const TableSource> rows_;  // Of the current instalment.
  std::unique_ptr<SourceScan> scan_;
};

class ProducerSource final : public TableSource {
 public:
  ProducerSource(ArrowProducer producer, std::shared_ptr<MemoryPool> memory)
      : producer_(std::move(producer)), schema_(sql_schema_of(producer_.fields)), memory_(std::move(memory)) {}

  const Schema& schema() const override { return schema_; }
  double estimated_row_count() const override {
    return producer_.estimated_rows != 0 ? static_cast<double>(producer_.estimated_rows) : kAssumedRows;
  }
  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override {
    return std::make_unique<ProducerScan>(producer_, options, memory_);
  }

 private:
  ArrowProducer producer_;
  Schema schema_;
  std::shared_ptr<MemoryPool> memory_;
};

}  // namespace

std::shared_ptr<const TableSource> make_producer_source(ArrowProducer producer, std::shared_ptr<MemoryPool> memory) {
  return std::make_shared<ProducerSource>(std::move(producer), std::move(memory));
}

}  // namespace tiercel
