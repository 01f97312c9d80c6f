#include "formats/arrow/ipc/ipc_source.h"

#include <algorithm>

#include "formats/array_source.h"
#include "formats/arrow/ipc/ipc_columns.h"
#include "formats/piece_source.h"
#include "formats/source_support.h"

namespace tiercel {
namespace ipc {
namespace {

// A record batch is sliced if it has more rows than this, or more bytes.
constexpr std::uint64_t kMaxMorselRows = 32 * kBatchRows;
constexpr std::uint64_t kMaxMorselBytes = 32 << 20;

// A multiple of 8, so that a slice starts on a byte of each bitmap.
std::uint64_t rows_per_morsel(const BatchEntry& batch) {
  const std::uint64_t row_bytes = batch.body_bytes / batch.row_count + 1;
  return std::clamp<std::uint64_t>(kMaxMorselBytes / row_bytes, 8, kMaxMorselRows) / 8 * 8;
}

std::optional<StoredRows> locate_rows(const StoredBatch& batch, const Column& column, std::size_t first,
                                      std::size_t count) {
  const ArrowFormat& format = column.field.values;
  const StoredArray& array = batch.arrays[column.first_array];
  if (batch.codec || column.field.codes || column.field.run_ends || array.length != batch.row_count ||
      array.buffers.size() < 2) {
    return std::nullopt;
  }
  bool fits = true;
  const auto part = [&](FileRange buffer, std::uint64_t begin, std::uint64_t size) {
    fits = fits && begin + size <= buffer.size_bytes;
    return FileRange{buffer.offset + begin, size};
  };
  const StoredRows rows = {
      .format = &format,
      .validity = array.has_nulls ? part(array.buffers[0], first / 8, (count + 7) / 8) : FileRange{},
      .values = part(array.buffers[1], format.values_bytes(first) - format.values_bytes(0), format.values_bytes(count)),
      .text = format.layout == ArrowLayout::kOffsets ? array.buffers[2] : FileRange{}};
  return fits ? std::optional(rows) : std::nullopt;
}

class Source final : public ArraySource {
 public:
  explicit Source(const FileRequest& request)
      : file_(request.file), context_(request.context), index_(read_index(*file_, context_)) {
    for (const Column& column : index_.schema.columns) schema_.push_back({column.field.name, column.field.values.type});
    for (const BatchEntry& batch : index_.batches)
      morsels_.add_part((batch.row_count - 1) / rows_per_morsel(batch) + 1);
  }

  const Schema& schema() const override { return schema_; }
  double estimated_row_count() const override { return static_cast<double>(index_.row_count); }
  std::optional<std::uint64_t> exact_row_count() const override { return index_.row_count; }
  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override;

  const std::shared_ptr<const File>& file() const override { return file_; }
  bool can_read(std::size_t column) const override { return index_.schema.columns[column].unsupported.empty(); }
  std::size_t morsel_count() const override { return morsels_.morsel_count(); }
  std::size_t morsel_row_count(std::size_t morsel) const override { return rows_of(morsel).count; }

  std::vector<std::optional<StoredRows>> locate(std::size_t morsel,
                                                std::span<const std::size_t> columns) const override {
    const MorselRows rows = rows_of(morsel);
    std::optional<StoredBatch> batch;
    read_batch(*file_, rows.batch, batch);
    require(batch->row_count == index_.batches[rows.batch].row_count, "the file has changed");
    std::vector<std::optional<StoredRows>> located;
    for (const std::size_t column : columns) {
      located.push_back(locate_rows(*batch, index_.schema.columns[column], rows.first, rows.count));
    }
    return located;
  }

 private:
  class Scan;
  class Reader;

  struct MorselRows {
    std::size_t batch;
    std::size_t first;
    std::size_t count;
  };

  MorselRows rows_of(std::size_t morsel) const {
    const MorselMap::Place place = morsels_.locate(morsel);
    const BatchEntry& entry = index_.batches[place.part];
    const std::size_t first = place.morsel_in_part * rows_per_morsel(entry);
    return {place.part, first, std::min(rows_per_morsel(entry), entry.row_count - first)};
  }

  void read_batch(const File& file, std::size_t number, std::optional<StoredBatch>& batch) const {
    std::uint64_t offset = index_.batches[number].offset;
    const std::optional<Message> message = read_message(file, offset, context_.memory);
    require(message.has_value(), "the file has changed");
    batch.emplace(*message, message->metadata->header_as_RecordBatch(), index_.schema.arrays);
  }

  std::shared_ptr<const File> file_;
  SourceContext context_;
  Index index_;
  Schema schema_;
  MorselMap morsels_;
};

class Source::Scan final : public SourceScan {
 public:
  Scan(const Source& source, std::vector<std::size_t> wanted) : source_(source), wanted_(std::move(wanted)) {}

  std::size_t morsel_count() const override { return source_.morsels_.morsel_count(); }
  std::size_t row_group_of(std::size_t morsel) const override { return source_.morsels_.locate(morsel).part; }
  std::unique_ptr<MorselReader> make_reader() const override;

 private:
  friend class Reader;

  const Source& source_;
  std::vector<std::size_t> wanted_;
  mutable SharedLoads<std::pair<std::size_t, std::size_t>, LoadedColumn> whole_columns_;  // By batch and column.
  mutable SharedLoads<std::pair<const DictionaryEntry*, std::size_t>, LoadedDictionary> dictionaries_;
};

class Source::Reader final : public MorselReader {
 public:
  explicit Reader(const Scan& scan)
      : scan_(scan),
        file_(*scan.source_.file_, scan.source_.context_.memory),
        index_(scan.source_.index_),
        context_(scan.source_.context_),
        columns_(index_.schema.columns.size()) {}

  std::size_t open(std::size_t morsel) override {
    const MorselRows rows = scan_.source_.rows_of(morsel);
    if (rows.batch != batch_number_) batch_.reset();
    for (HeldColumn& column : columns_) {
      if (!column.is_whole || rows.batch != batch_number_) column.rows.reset();
    }
    batch_number_ = rows.batch;
    first_row_ = rows.first;
    row_count_ = rows.count;
    return row_count_;
  }

  Vector read(std::size_t column, const RowSelection& selection, Arena& arena) override {
    const ArrowField& field = index_.schema.columns[column].field;
    const HeldColumn& held = columns_[column];
    try {
      if (held.rows == nullptr) load(column);
      const Vector extent = held.rows->read(field, field.codes ? held.dictionary->entries() : ArrowDictionary{},
                                            first_row_ + selection.first, selection.extent, arena);
      return select_from_extent(extent, selection, arena);
    } catch (const Error& error) {
      rethrow_naming_file(error, file_,
                          fmt::format(" in column \"{}\" of the record batch at byte {}", field.name,
                                      index_.batches[batch_number_].offset));
    }
  }

 private:
  struct HeldColumn {
    std::shared_ptr<const LoadedColumn> rows;
    bool is_whole = false;  // Then it serves the batch's other slices too.
    std::shared_ptr<const LoadedDictionary> dictionary;
  };

  const StoredBatch& batch() {
    if (batch_) return *batch_;
    const BatchEntry& entry = index_.batches[batch_number_];
    scan_.source_.read_batch(file_, batch_number_, batch_);
    if (file_.is_remote()) prefetch(rows_per_morsel(entry) >= entry.row_count);
    return *batch_;
  }

  // A slice is read by itself, so that memory stays bounded.
  void prefetch(bool is_one_morsel) {
    std::vector<FileRange> ranges;
    for (const std::size_t position : is_one_morsel ? std::span(scan_.wanted_) : std::span<const std::size_t>()) {
      const std::span<const FileRange> buffers = batch_->arrays[index_.schema.columns[position].first_array].buffers;
      ranges.insert(ranges.end(), buffers.begin(), buffers.end());
    }
    file_.prefetch(std::move(ranges));
  }

  void load(std::size_t position) {
    const Column& column = index_.schema.columns[position];
    HeldColumn& held = columns_[position];
    if (column.field.codes) {
      const DictionaryEntry* entry = index_.dictionary_for(column.dictionary_id, batch_number_);
      held.dictionary = scan_.dictionaries_.get({entry, position}, [&] {
        return std::make_shared<LoadedDictionary>(file_, entry, column.field.values, context_);
      });
    }
    const StoredBatch& stored = batch();
    require(stored.row_count == index_.batches[batch_number_].row_count &&
                stored.arrays[column.first_array].length == stored.row_count,
            "the file has changed");
    held.rows = LoadedColumn::load(file_, stored, column, first_row_, row_count_, context_.memory);
    held.is_whole = held.rows == nullptr;
    if (!held.is_whole) return;
    held.rows = scan_.whole_columns_.get({batch_number_, position}, [&] {
      return LoadedColumn::load(file_, stored, column, 0, stored.row_count, context_.memory);
    });
  }

  const Scan& scan_;
  PrefetchedFile file_;
  const Index& index_;
  const SourceContext& context_;
  std::vector<HeldColumn> columns_;
  std::size_t batch_number_ = 0;
  std::optional<StoredBatch> batch_;  // Read when a column first needs it.
  std::size_t first_row_ = 0;
  std::size_t row_count_ = 0;
};

std::unique_ptr<MorselReader> Source::Scan::make_reader() const { return std::make_unique<Reader>(*this); }

std::unique_ptr<SourceScan> Source::scan(const ScanOptions& options) const {
  for (const std::size_t position : options.columns) {
    const Column& column = index_.schema.columns[position];
    if (column.unsupported.empty()) continue;
    throw Error(ErrorCode::kUnsupported, "cannot read column \"{}\" of Arrow file \"{}\": {}", column.field.name,
                file_->path(), column.unsupported)
        .hint("the other columns can be read by selecting them");
  }
  return std::make_unique<Scan>(*this, options.columns);
}

}  // namespace
}  // namespace ipc

std::shared_ptr<const TableSource> open_arrow_file(const FileRequest& request) {
  if (!request.options.empty()) {
    throw Error(ErrorCode::kUnsupported, "read_arrow() does not support the option {}", request.options[0].name);
  }
  return std::make_shared<ipc::Source>(request);
}

}  // namespace tiercel
