#include "formats/files/file_set_source.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "formats/files/file_set_scan.h"

namespace tiercel {
namespace {

class FileSetSource final : public TableSource {
 public:
  FileSetSource(std::shared_ptr<FileSet> set, std::vector<std::size_t> files)
      : set_(std::move(set)),
        files_(std::move(files)),
        is_open_(std::ranges::all_of(files_, [&](std::size_t i) { return set_->files()[i].is_fitted; })) {
    for (const std::size_t i : files_) {
      const SetFile& file = is_open_ ? set_->files()[i] : set_->model();
      if (file.source == nullptr) continue;
      estimated_row_count_ += file.source->estimated_row_count();
      const std::optional<std::uint64_t> count = file.source->exact_row_count();
      if (!is_open_ || !count ||
          (exact_row_count_ && __builtin_add_overflow(*exact_row_count_, *count, &*exact_row_count_))) {
        exact_row_count_.reset();
      }
    }
  }

  const Schema& schema() const override { return set_->schema(); }
  std::size_t hidden_column_count() const override { return set_->hidden_column_count(); }
  double estimated_row_count() const override { return estimated_row_count_; }
  std::optional<std::uint64_t> exact_row_count() const override { return exact_row_count_; }

  ColumnStatistics statistics(std::size_t column) const override {
    if (!is_open_ || files_.empty()) return TableSource::statistics(column);
    if (set_->is_path_column(column)) return path_statistics(column);
    if (const auto position = position_in_only_file(column)) return first_file().source->statistics(*position);
    return united_statistics(column);
  }

  ColumnSample sample(std::size_t column) const override {
    const auto position = position_in_only_file(column);
    return position ? first_file().source->sample(*position) : ColumnSample{};
  }

  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override {
    if (!is_open_) set_->open(files_);
    return scan_file_set(*set_, files_, options);
  }

  std::size_t part_count() const override { return files_.size(); }

  std::vector<Value> part_values(std::size_t column) const override {
    if (!set_->is_path_column(column)) return {};
    std::vector<Value> values;
    for (const std::size_t file : files_) values.push_back(set_->value_of(column, file));
    return values;
  }

  std::shared_ptr<const TableSource> keep_parts(std::span<const std::size_t> parts) const override {
    if (is_open_ && parts.size() == files_.size()) return nullptr;
    std::vector<std::size_t> kept;
    for (const std::size_t part : parts) kept.push_back(files_[part]);
    set_->open(kept);
    return std::make_shared<FileSetSource>(set_, std::move(kept));
  }

  std::vector<OpenedFile> opened_files() const {
    std::vector<OpenedFile> opened;
    for (const std::size_t i : std::span(files_).first(is_open_ ? files_.size() : 0)) {
      const SetFile& file = set_->files()[i];
      if (file.source == nullptr) continue;
      opened.push_back({file.source.get()});
      for (std::size_t column = 0; column < schema().size(); ++column) {
        opened.back().positions.push_back(direct_position(*set_, file, column));
      }
    }
    return opened;
  }

 private:
  const SetFile& first_file() const { return set_->files()[files_[0]]; }

  std::optional<std::size_t> position_in_only_file(std::size_t column) const {
    return is_open_ && files_.size() == 1 ? direct_position(*set_, first_file(), column) : std::nullopt;
  }

  ColumnStatistics path_statistics(std::size_t column) const {
    ColumnStatistics statistics = TableSource::statistics(column);
    std::unordered_set<std::uint64_t> hashes;
    IntegerRange range{kInt128Max, kInt128Min};
    statistics.facts.nullable = false;
    for (const Value& value : part_values(column)) {
      hashes.insert(value.hash());
      statistics.facts.nullable |= value.is_null();
      if (!value.is_null() && value.type().is_integral())
        range = range.unite({value.as_integral(), value.as_integral()});
    }
    if (!range.empty()) statistics.facts.range = range;
    statistics.distinct_count = static_cast<double>(hashes.size());
    return statistics;
  }

  ColumnStatistics united_statistics(std::size_t column) const {
    const ColumnStatistics unknown = TableSource::statistics(column);
    ColumnStatistics united{.facts = {.range = {kInt128Max, kInt128Min}, .nullable = false, .max_string_bytes = 0},
                            .distinct_count = 0};
    for (const std::size_t i : files_) {
      const SetFile& file = set_->files()[i];
      if (file.source == nullptr) continue;
      const std::optional<std::size_t> position = direct_position(*set_, file, column);
      if (!position) return unknown;
      const ColumnStatistics own = file.source->statistics(*position);
      const double row_count = file.source->estimated_row_count();
      united.facts.range = united.facts.range.unite(own.facts.range);
      united.facts.nullable |= own.facts.nullable;
      united.facts.max_string_bytes = std::max(united.facts.max_string_bytes, own.facts.max_string_bytes);
      united.null_fraction += own.null_fraction * row_count / std::max(1.0, estimated_row_count_);
      if (!own.distinct_count || !united.distinct_count) {
        united.distinct_count.reset();
      } else if (*own.distinct_count * 2 < row_count) {  // Values that repeat in a file likely recur in the others.
        united.distinct_count = std::max(*united.distinct_count, *own.distinct_count);
      } else {
        *united.distinct_count += *own.distinct_count;
      }
    }
    return united.facts.range.empty() ? unknown : united;
  }

  std::shared_ptr<FileSet> set_;
  std::vector<std::size_t> files_;
  bool is_open_;  // When this was made, so that what it says never changes.
  double estimated_row_count_ = 0;
  std::optional<std::uint64_t> exact_row_count_ = 0;
};

}  // namespace

std::vector<OpenedFile> opened_files(const TableSource& source) {
  const auto* set = dynamic_cast<const FileSetSource*>(&source);
  return set != nullptr ? set->opened_files() : std::vector<OpenedFile>();
}

std::shared_ptr<const TableSource> make_file_set_source(std::shared_ptr<FileSet> set) {
  std::vector<std::size_t> files(set->files().size());
  std::iota(files.begin(), files.end(), 0);
  return std::make_shared<FileSetSource>(std::move(set), std::move(files));
}

}  // namespace tiercel
