#include "formats/arrow/arrow_import.h"

#include <algorithm>
#include <cerrno>

#include "formats/arrow/arrow_column.h"
#include "formats/source_support.h"
#include "types/text.h"

namespace tiercel {
namespace {

// These bound what one read of a stream holds, and how long it goes unchecked for interruption.
constexpr std::size_t kMaxBatchesPerRead = 4096;
constexpr std::size_t kMaxBytesPerRead = std::size_t{128} << 20;
constexpr std::size_t kReadShareOfMemory = 8;

ArrowField import_field(const ArrowSchema& field, const std::string& name, std::size_t depth);

const ArrowSchema& child_of(const ArrowSchema& parent, std::int64_t position) {
  const ArrowSchema* child = parent.children != nullptr ? parent.children[position] : nullptr;
  if (child == nullptr) throw Error(ErrorCode::kInvalidArgument, "child {} of the Arrow schema is missing", position);
  return *child;
}

ArrowFormat import_format(const ArrowSchema& field, std::size_t depth) {
  if (field.format == nullptr || !is_nested_arrow_format(field.format)) return parse_arrow_format(field);
  if (depth >= kMaxTypeDepth) throw Error(ErrorCode::kLimitExceeded, "types nest at most {} deep", kMaxTypeDepth);
  std::vector<ArrowField> children;
  for (std::int64_t i = 0; i < field.n_children; ++i) {
    const ArrowSchema& child = child_of(field, i);
    children.push_back(import_field(child, child.name != nullptr ? child.name : "", depth + 1));
  }
  return nested_arrow_format(field.format, std::move(children));
}

ArrowField import_values(const ArrowSchema& field, const std::string& name, std::size_t depth) {
  if (field.dictionary == nullptr) return {name, import_format(field, depth)};
  if (field.dictionary->dictionary != nullptr) {
    throw Error(ErrorCode::kUnsupported, "a dictionary within a dictionary is not supported");
  }
  return {name, import_format(*field.dictionary, depth), parse_arrow_format(field)};
}

ArrowField import_field(const ArrowSchema& field, const std::string& name, std::size_t depth) {
  require_of_arrow(is_valid_utf8(name), "a name is not valid UTF-8");
  if (field.format == nullptr || std::string_view(field.format) != "+r") return import_values(field, name, depth);
  require_of_arrow(field.n_children == 2, "runs need their ends and their values");
  ArrowField runs = import_values(child_of(field, 1), name, depth);
  runs.run_ends = parse_arrow_format(child_of(field, 0));
  return runs;
}

// Of a checked array. A child counts whole, since even a slice keeps all of it alive.
std::size_t estimate_bytes(const ArrowField& field, const ArrowArray& column) {
  const ArrowArray& array = field.run_ends ? *column.children[1] : column;
  const ArrowFormat& format = field.stored();
  const auto length = static_cast<std::size_t>(array.length);
  if (length == 0) return 0;
  std::size_t bytes = format.layout == ArrowLayout::kFixedList ? 0 : format.values_bytes(length);
  if (format.layout == ArrowLayout::kOffsets) {
    const auto offset = [&](std::size_t row) {
      return static_cast<std::size_t>(
          load_arrow_integer(array.buffers[1], format.width, static_cast<std::size_t>(array.offset) + row));
    };
    bytes += offset(length) - offset(0);
  }
  if (format.layout == ArrowLayout::kViews && array.buffers[array.n_buffers - 1] != nullptr) {
    for (std::int64_t i = 0; i < array.n_buffers - 3; ++i) {
      bytes += static_cast<std::size_t>(
          load_arrow_integer(array.buffers[array.n_buffers - 1], 8, static_cast<std::size_t>(i)));
    }
  }
  for (std::size_t i = 0; i < format.children.size(); ++i) {
    bytes += estimate_bytes(format.children[i], *array.children[i]);
  }
  return bytes;
}

}  // namespace

ArrowField import_arrow_field(const ArrowSchema& schema, const std::string& name) {
  if (schema.release == nullptr) throw Error(ErrorCode::kInvalidArgument, "the Arrow schema is released");
  return import_field(schema, name, 0);
}

std::vector<ArrowField> import_arrow_schema(const ArrowSchema& schema) {
  if (schema.release == nullptr) throw Error(ErrorCode::kInvalidArgument, "the Arrow schema is released");
  if (schema.format == nullptr || std::string_view(schema.format) != "+s" || schema.n_children < 0) {
    throw Error(ErrorCode::kInvalidArgument, "the Arrow schema is not a struct, as that of a record batch is");
  }
  std::vector<ArrowField> fields;
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    const ArrowSchema& field = child_of(schema, i);
    const std::string name = field.name != nullptr && *field.name != '\0' ? field.name : fmt::format("column{}", i);
    if (!is_valid_utf8(name)) throw Error(ErrorCode::kInvalidArgument, "the name of Arrow column {} is not UTF-8", i);
    fields.push_back(in_arrow_column(name, [&] { return import_field(field, name, 0); }));
  }
  return fields;
}

Schema sql_schema_of(const std::vector<ArrowField>& fields) {
  Schema schema;
  for (const ArrowField& field : fields) schema.push_back({field.name, field.values.type});
  make_names_unique(schema);
  return schema;
}

Vector import_arrow_array(const ArrowField& field, const ArrowArray& array, std::size_t first, std::size_t count,
                          Arena& arena) {
  check_arrow_column(field, &array, first + count, arena);
  return read_arrow_column(field, array, load_arrow_dictionaries(field, array, {}, arena), first, count, arena);
}

void ArrowBatches::add(const ArrowArray& batch) {
  check_batch(batch);
  if (batch.length == 0) return;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    columns_.push_back(in_arrow_column(fields_[i].name, [&] { return import_column(batch, i); }));
    size_bytes_ += estimate_bytes(fields_[i], *columns_.back().array);
  }
  row_count_ += row_counts_.emplace_back(static_cast<std::size_t>(batch.length));
}

Vector ArrowBatches::read(const PieceRows& rows, std::size_t position, Arena& arena) const {
  const ArrowField& field = fields_[position];
  const Column& column = columns_[rows.piece * fields_.size() + position];
  return in_arrow_column(field.name, [&] {
    return read_arrow_column(field, *column.array, column.dictionary, column.first + rows.first, rows.count, arena);
  });
}

void ArrowBatches::check_batch(const ArrowArray& batch) {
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

ArrowBatches::Column ArrowBatches::import_column(const ArrowArray& batch, std::size_t position) {
  const ArrowField& field = fields_[position];
  const ArrowArray* array = batch.children[position];
  check_arrow_column(field, array, static_cast<std::size_t>(batch.offset + batch.length), arena_);
  const ArrowDictionary earlier =
      row_counts_.empty() ? ArrowDictionary{} : columns_[columns_.size() - fields_.size()].dictionary;
  return {array, static_cast<std::size_t>(batch.offset), load_arrow_dictionaries(field, *array, earlier, arena_)};
}

std::shared_ptr<const TableSource> make_arrow_source(std::shared_ptr<const ArrowBatches> batches) {
  return make_piece_source(sql_schema_of(batches->fields()), batches->row_counts(),
                           [batches](const PieceRows& rows, std::size_t column, Arena& arena) {
                             return batches->read(rows, column, arena);
                           });
}

ArrowStreamReader::ArrowStreamReader(ArrowArrayStream& stream, std::shared_ptr<MemoryPool> memory)
    : stream_(stream), memory_(std::move(memory)) {
  if (stream.release == nullptr || stream.get_schema == nullptr || stream.get_next == nullptr) {
    throw Error(ErrorCode::kInvalidArgument, "the Arrow stream is released");
  }
  ArrowOwner<ArrowSchema> schema;
  check(stream.get_schema(&stream, schema.get()));
  fields_ = import_arrow_schema(*schema);
}

std::shared_ptr<const ArrowBatches> ArrowStreamReader::read(std::size_t row_count) {
  const std::size_t max_bytes = std::min(kMaxBytesPerRead, memory_->limit_bytes() / kReadShareOfMemory);
  auto batches = std::make_shared<ArrowBatches>(fields_, memory_);
  for (std::size_t i = 0; i < kMaxBatchesPerRead && !has_ended_; ++i) {
    read_one(*batches);
    if (batches->row_count() >= row_count || batches->size_bytes() >= max_bytes) break;
  }
  return batches;
}

std::shared_ptr<const ArrowBatches> ArrowStreamReader::read_all() {
  auto batches = std::make_shared<ArrowBatches>(fields_, memory_);
  while (!has_ended_) read_one(*batches);
  return batches;
}

void ArrowStreamReader::read_one(ArrowBatches& batches) {
  ArrowArray batch{};
  check(stream_.get_next(&stream_, &batch));
  has_ended_ = batch.release == nullptr;
  if (!has_ended_) batches.add(ArrowOwner(batch));
}

void ArrowStreamReader::check(int status) const {
  if (status == 0) return;
  const char* message = stream_.get_last_error != nullptr ? stream_.get_last_error(&stream_) : nullptr;
  throw Error(status == ECANCELED ? ErrorCode::kInterrupted : ErrorCode::kIo,
              "the Arrow stream failed with code {}: {}", status, message != nullptr ? message : "no message");
}

}  // namespace tiercel
