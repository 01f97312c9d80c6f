#include "formats/files/file_set_scan.h"

#include <algorithm>

#include "expression/evaluator.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Casts a file's column to the set's type, and refuses a value that the cast would change.
class Widener {
 public:
  Widener(const Type& from, const Type& to, MemoryPool& memory) {
    const ColumnId column = columns_.add("", from);
    const ExprPtr value = columns_.reference(column);
    const EvaluationContext context{columns_, memory, optimizations_};
    const bool is_exact = to == TypeId::kVarchar || (from.is_integer() && to.is_integer());
    const ExprPtr cast = is_exact ? make_cast(value, to) : make_try_cast(value, to);
    cast_.emplace(ExprList{cast}, ColumnList{column}, context);
    if (is_exact) return;
    is_changed_.emplace(make_compare(Comparison::kDistinct, make_try_cast(cast, from), value), ColumnList{column},
                        context);
  }

  std::optional<std::size_t> find_changed_row(const Batch& batch, Arena& arena) {
    if (!is_changed_) return std::nullopt;
    auto* mask = arena.allocate<std::uint64_t>(mask_words(batch.row_count));
    fill_mask(mask, batch.row_count);
    is_changed_->narrow(batch, mask, arena);
    std::optional<std::size_t> first;
    for_each_set_bit(mask, batch.row_count, [&](std::size_t row) { first = first.value_or(row); });
    return first;
  }

  Vector widen(const Batch& batch, Arena& arena) {
    cast_->evaluate(batch, result_, arena);
    Vector widened = result_.columns[0];
    widened.stable = false;  // It may point into the evaluator, which ends with the file.
    return widened;
  }

 private:
  ColumnTable columns_;
  Optimizations optimizations_;
  std::optional<Evaluator> cast_;
  std::optional<Predicate> is_changed_;
  Batch result_;
};

struct Part {
  std::size_t file;
  std::unique_ptr<SourceScan> scan;
  std::size_t first_row_group;
};

struct Place {
  std::size_t part;
  std::size_t morsel;
};

class Reader final : public MorselReader {
 public:
  Reader(const FileSet& set, const std::vector<Part>& parts, const std::vector<Place>& places)
      : set_(set), parts_(parts), places_(places), scratch_(set.context().memory) {}

  ZoneVerdict judge(std::size_t morsel, std::size_t column, const ColumnFilter& filter) override {
    const Place place = places_[morsel];
    if (const auto position = direct(place.part, column)) return peek(place).judge(place.morsel, *position, filter);
    if (!is_constant(place.part, column)) return ZoneVerdict::kSomeRows;
    return passes(place.part, column, filter) ? ZoneVerdict::kEveryRow : ZoneVerdict::kNoRow;
  }

  ZoneBounds bounds(std::size_t morsel, std::size_t column) override {
    const Place place = places_[morsel];
    const auto position = direct(place.part, column);
    return position ? peek(place).bounds(place.morsel, *position) : ZoneBounds{};
  }

  std::optional<std::size_t> candidate_count(std::size_t morsel) override {
    return peek(places_[morsel]).candidate_count(places_[morsel].morsel);
  }

  bool rules_out(std::size_t morsel, std::size_t column, const ColumnFilter& filter) override {
    const Place place = places_[morsel];
    const auto position = direct(place.part, column);
    return position && peek(place).rules_out(place.morsel, *position, filter);
  }

  std::size_t open(std::size_t morsel) override {
    const Place place = places_[morsel];
    if (open_.part != place.part) {
      peek(place);
      open_ = std::exchange(peeked_, {});
      wideners_.clear();
    }
    return open_.reader->open(place.morsel);
  }

  const std::uint64_t* candidates() override { return open_.reader->candidates(); }

  bool block_bounds(std::size_t column, std::span<ZoneBounds> blocks) override {
    const auto position = direct(*open_.part, column);
    return position && open_.reader->block_bounds(*position, blocks);
  }

  void filter(std::size_t column, const ColumnFilter& filter, std::uint64_t* mask, std::size_t row_count,
              Arena& arena) override {
    if (const auto position = direct(*open_.part, column)) {
      open_.reader->filter(*position, filter, mask, row_count, arena);
    } else {
      MorselReader::filter(column, filter, mask, row_count, arena);
    }
  }

  Vector read(std::size_t column, const RowSelection& selection, Arena& arena) override {
    const std::size_t part = *open_.part;
    if (const auto position = direct(part, column)) return open_.reader->read(*position, selection, arena);
    return is_constant(part, column) ? constant_of(part, column, arena) : read_widened(column, selection, arena);
  }

 private:
  struct PartReader {
    std::optional<std::size_t> part;
    std::unique_ptr<MorselReader> reader;
  };

  const SetFile& file_of(std::size_t part) const { return set_.files()[parts_[part].file]; }
  std::optional<std::size_t> direct(std::size_t part, std::size_t column) const {
    return direct_position(set_, file_of(part), column);
  }

  bool is_constant(std::size_t part, std::size_t column) const {
    const SetFile& file = file_of(part);
    return set_.is_path_column(column) || !file.positions[column] ||
           file.source->schema()[*file.positions[column]].type == TypeId::kNull;
  }

  Vector constant_of(std::size_t part, std::size_t column, Arena& arena) const {
    Vector constant = constant_vector(set_.is_path_column(column) ? set_.value_of(column, parts_[part].file)
                                                                  : Value::null(set_.schema()[column].type),
                                      arena);
    constant.stable = false;
    return constant;
  }

  bool passes(std::size_t part, std::size_t column, const ColumnFilter& filter) {
    scratch_.reset();
    auto* mask = scratch_.allocate<std::uint64_t>(1);
    fill_mask(mask, 1);
    apply_filter(filter, constant_of(part, column, scratch_), 1, mask, scratch_);
    return *mask != 0;
  }

  // A reader of the morsel's file, which leaves the open morsel open.
  MorselReader& peek(Place place) {
    if (open_.part == place.part) return *open_.reader;
    if (peeked_.part != place.part) peeked_ = {place.part, parts_[place.part].scan->make_reader()};
    return *peeked_.reader;
  }

  Vector read_widened(std::size_t column, const RowSelection& selection, Arena& arena) {
    const SetFile& file = file_of(*open_.part);
    const std::size_t position = *file.positions[column];
    const Type& stored = file.source->schema()[position].type;
    const Field& field = set_.schema()[column];
    Widener& widener = wideners_.try_emplace(column, stored, field.type, set_.context().memory).first->second;
    const Batch batch{{open_.reader->read(position, selection, arena)}, selection.count};
    if (const std::optional<std::size_t> row = widener.find_changed_row(batch, arena)) {
      throw Error(ErrorCode::kConversion,
                  "column \"{}\" of \"{}\" has the {} {}, which the {} that \"{}\" calls for cannot hold", field.name,
                  file.file->path(), stored.name(), value_at(batch.columns[0], stored, *row).to_string(),
                  field.type.name(), set_.origin_of(column))
          .hint("read the files apart, and cast the column");
    }
    return widener.widen(batch, arena);
  }

  const FileSet& set_;
  const std::vector<Part>& parts_;
  const std::vector<Place>& places_;
  Arena scratch_;
  PartReader open_;
  PartReader peeked_;
  std::unordered_map<std::size_t, Widener> wideners_;  // Of the open file, by column.
};

class FileSetScan final : public SourceScan {
 public:
  FileSetScan(const FileSet& set, std::span<const std::size_t> files, const ScanOptions& options) : set_(set) {
    std::size_t row_group_count = 0;
    for (const std::size_t index : files) {
      const SetFile& file = set.files()[index];
      if (file.source == nullptr) continue;
      set.context().check_interrupt();
      ScanOptions own = options;
      own.thread_count = (options.thread_count + files.size() - 1) / files.size();
      own.columns.clear();
      for (const std::size_t column : options.columns) {
        if (!set.is_path_column(column) && file.positions[column]) own.columns.push_back(*file.positions[column]);
      }
      const SourceScan& scan = *parts_.emplace_back(Part{index, file.source->scan(own), row_group_count}).scan;
      const std::size_t count = scan.morsel_count();
      for (std::size_t morsel = 0; morsel < count; ++morsel) places_.push_back({parts_.size() - 1, morsel});
      if (count != 0) row_group_count += scan.row_group_of(count - 1) + 1;
    }
    morsel_count_ = places_.size();
  }

  std::size_t morsel_count() const override { return morsel_count_; }
  std::unique_ptr<MorselReader> make_reader() const override { return std::make_unique<Reader>(set_, parts_, places_); }

  std::size_t row_group_of(std::size_t morsel) const override {
    const Part& part = parts_[places_[morsel].part];
    return part.first_row_group + part.scan->row_group_of(places_[morsel].morsel);
  }

  std::vector<std::size_t> refine(std::vector<std::size_t> morsels) override {
    std::vector<std::size_t> refined;
    for (std::size_t i = 0; i < morsels.size();) {
      const std::size_t part = places_[morsels[i]].part;
      std::vector<std::size_t> own;
      for (; i < morsels.size() && places_[morsels[i]].part == part; ++i) own.push_back(places_[morsels[i]].morsel);
      for (const std::size_t morsel : parts_[part].scan->refine(std::move(own))) {
        refined.push_back(places_.size());
        places_.push_back({part, morsel});
      }
    }
    return refined;
  }

  std::optional<ScannedBytes> scanned_bytes() const override {
    ScannedBytes sum;
    for (const Part& part : parts_) {
      const std::optional<ScannedBytes> bytes = part.scan->scanned_bytes();
      if (!bytes) return std::nullopt;
      sum = {sum.read + bytes->read, sum.total + bytes->total};
    }
    return sum;
  }

 private:
  const FileSet& set_;
  std::vector<Part> parts_;
  std::vector<Place> places_;  // Of each morsel, the refined ones last.
  std::size_t morsel_count_ = 0;
};

}  // namespace

std::unique_ptr<SourceScan> scan_file_set(const FileSet& set, std::span<const std::size_t> files,
                                          const ScanOptions& options) {
  if (files.size() == 1 && set.files()[files[0]].source != nullptr) {
    const SetFile& file = set.files()[files[0]];
    const auto is_in_place = [&](std::size_t column) { return direct_position(set, file, column) == column; };
    if (std::ranges::all_of(options.columns, is_in_place)) return file.source->scan(options);
  }
  return std::make_unique<FileSetScan>(set, files, options);
}

std::optional<std::size_t> direct_position(const FileSet& set, const SetFile& file, std::size_t column) {
  if (set.is_path_column(column)) return std::nullopt;
  const std::optional<std::size_t> position = file.positions[column];
  return position && file.source->schema()[*position].type == set.schema()[column].type ? position : std::nullopt;
}

}  // namespace tiercel
