#include "formats/arrow/arrow_import.h"

#include <algorithm>

#include "common/error.h"
#include "formats/arrow/arrow_column.h"
#include "formats/arrow/arrow_encodings.h"
#include "formats/piece_source.h"

namespace tiercel {
namespace {

// Bounds what a stream of empty or tiny batches holds, and how long it goes unchecked for interruption.
constexpr std::size_t kMaxBatchesPerRead = 4096;

ArrowField import_values(const ArrowSchema& field, const std::string& name) {
  const ArrowFormat format = parse_arrow_format(field);
  if (field.dictionary == nullptr) return {name, format};
  if (field.dictionary->dictionary != nullptr) {
    throw Error(ErrorCode::kUnsupported, "a dictionary within a dictionary is not supported");
  }
  return {name, parse_arrow_format(*field.dictionary), format};
}

ArrowField import_field(const ArrowSchema& field, const std::string& name) {
  if (field.format == nullptr || std::string_view(field.format) != "+r") return import_values(field, name);
  if (field.n_children != 2 || field.children == nullptr || field.children[0] == nullptr ||
      field.children[1] == nullptr) {
    throw Error(ErrorCode::kInvalidArgument, "runs need their ends and their values");
  }
  ArrowField runs = import_values(*field.children[1], name);
  runs.run_ends = parse_arrow_format(*field.children[0]);
  return runs;
}

bool have_same_values(const ArrowArray& a, const ArrowArray& b) {
  return a.length == b.length && a.offset == b.offset && a.n_buffers == b.n_buffers && a.null_count == b.null_count &&
         a.buffers != nullptr && b.buffers != nullptr && a.n_buffers > 0 &&
         std::equal(a.buffers, a.buffers + a.n_buffers, b.buffers);
}

class ImportedBatches {
 public:
  ImportedBatches(std::vector<ArrowField> fields, MemoryPool& memory) : fields_(std::move(fields)), arena_(memory) {}

  void add(const ArrowArray& batch) {
    check_batch(batch);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      columns_.push_back(in_arrow_column(fields_[i].name, [&] { return import_column(batch, i); }));
    }
  }

  Vector read(const PieceRows& rows, std::size_t position, Arena& arena) const {
    const ArrowField& field = fields_[position];
    const Column& column = columns_[rows.piece * fields_.size() + position];
    return in_arrow_column(field.name, [&] {
      return read_arrow_column(field, *column.array, column.dictionary, column.first + rows.first, rows.count, arena);
    });
  }

 private:
  struct Column {
    const ArrowArray* array;
    std::size_t first;  // The batch's own offset.
    const ArrowArray* entries = nullptr;
    ArrowDictionary dictionary;
  };

  void check_batch(const ArrowArray& batch) {
    check_arrow_array({}, &batch, 0);
    if (batch.n_children != std::ssize(fields_) || (batch.children == nullptr && !fields_.empty())) {
      throw Error(ErrorCode::kInvalidArgument, "an Arrow batch has {} columns, but its schema has {}", batch.n_children,
                  fields_.size());
    }
    if (batch.n_buffers > 0 && batch.buffers != nullptr && batch.length > 0 &&
        read_arrow_validity(batch, 0, static_cast<std::size_t>(batch.length), arena_) != nullptr) {
      throw Error(ErrorCode::kInvalidArgument, "a whole row of an Arrow batch is NULL");
    }
  }

  Column import_column(const ArrowArray& batch, std::size_t position) {
    const ArrowField& field = fields_[position];
    Column column{batch.children[position], static_cast<std::size_t>(batch.offset)};
    const ArrowArray& values =
        check_arrow_column(field, column.array, static_cast<std::size_t>(batch.offset + batch.length), arena_);
    if (!field.codes) return column;
    column.entries = values.dictionary;
    check_arrow_array(field.values, column.entries, 0);
    // The batches of a stream usually share one.
    const Column* earlier = columns_.size() >= fields_.size() ? &columns_[columns_.size() - fields_.size()] : nullptr;
    column.dictionary = earlier != nullptr && have_same_values(*earlier->entries, *column.entries)
                            ? earlier->dictionary
                            : read_arrow_dictionary(field.values, {&column.entries, 1}, arena_);
    return column;
  }

  std::vector<ArrowField> fields_;
  Arena arena_;
  std::vector<Column> columns_;  // Batch after batch.
};

}  // namespace

std::vector<ArrowField> import_arrow_schema(const ArrowSchema& schema) {
  if (schema.release == nullptr) throw Error(ErrorCode::kInvalidArgument, "the Arrow schema is released");
  if (schema.format == nullptr || std::string_view(schema.format) != "+s") {
    throw Error(ErrorCode::kInvalidArgument, "the Arrow schema is not a struct, as that of a record batch is");
  }
  std::vector<ArrowField> fields;
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    const ArrowSchema* field = schema.children != nullptr ? schema.children[i] : nullptr;
    if (field == nullptr) throw Error(ErrorCode::kInvalidArgument, "column {} of the Arrow schema is missing", i);
    const std::string name = field->name != nullptr && *field->name != '\0' ? field->name : fmt::format("column{}", i);
    fields.push_back(in_arrow_column(name, [&] { return import_field(*field, name); }));
  }
  return fields;
}

std::shared_ptr<const TableSource> import_arrow_batches(const std::vector<ArrowField>& fields,
                                                        std::span<const ArrowArray> batches, MemoryPool& memory) {
  Schema schema;
  for (const ArrowField& field : fields) schema.push_back({field.name, field.values.type});
  const auto imported = std::make_shared<ImportedBatches>(fields, memory);
  std::vector<std::size_t> row_counts;
  for (const ArrowArray& batch : batches) {
    imported->add(batch);
    row_counts.push_back(static_cast<std::size_t>(batch.length));
  }
  return make_piece_source(std::move(schema), row_counts,
                           [imported](const PieceRows& rows, std::size_t column, Arena& arena) {
                             return imported->read(rows, column, arena);
                           });
}

ArrowStreamReader::ArrowStreamReader(ArrowArrayStream& stream) : stream_(stream) {
  if (stream.release == nullptr || stream.get_schema == nullptr || stream.get_next == nullptr) {
    throw Error(ErrorCode::kInvalidArgument, "the Arrow stream is released");
  }
  ArrowSchema schema{};
  check(stream.get_schema(&stream, &schema));
  const std::unique_ptr<ArrowSchema, void (*)(ArrowSchema*)> owner(schema.release != nullptr ? &schema : nullptr,
                                                                   schema.release);
  fields_ = import_arrow_schema(schema);
}

std::span<const ArrowArray> ArrowStreamReader::read(std::size_t row_count) {
  release_batches();
  batches_.reserve(kMaxBatchesPerRead);
  for (std::size_t rows_read = 0; !has_ended_ && rows_read < row_count && batches_.size() < kMaxBatchesPerRead;) {
    ArrowArray batch{};
    check(stream_.get_next(&stream_, &batch));
    has_ended_ = batch.release == nullptr;
    if (!has_ended_) rows_read += static_cast<std::size_t>(batches_.emplace_back(batch).length);
  }
  return batches_;
}

void ArrowStreamReader::check(int status) const {
  if (status == 0) return;
  const char* message = stream_.get_last_error != nullptr ? stream_.get_last_error(&stream_) : nullptr;
  throw Error(ErrorCode::kIo, "the Arrow stream failed with code {}: {}", status,
              message != nullptr ? message : "no message");
}

void ArrowStreamReader::release_batches() noexcept {
  for (ArrowArray& batch : batches_) batch.release(&batch);
  batches_.clear();
}

}  // namespace tiercel
