#include "formats/files/file_functions.h"

#include "common/error.h"
#include "common/size_text.h"
#include "common/spool.h"
#include "formats/files/file_opening.h"
#include "formats/piece_source.h"
#include "types/text.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

std::vector<std::string> existing_files(std::string_view function, const TableFunctionCall& call,
                                        const SourceContext& context) {
  if (!call.named_arguments.empty()) {
    throw Error(ErrorCode::kUnsupported, "{}() does not support the option \"{}\"", function,
                call.named_arguments.front().name);
  }
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns_of(function, call)) {
    for (std::string& path : context.files->glob(pattern)) {
      if (path != pattern || is_url(path) || is_regular_file(path) || is_stream(path)) paths.push_back(std::move(path));
    }
  }
  return paths;
}

Vector content_of(const File& file, const Type& type, Arena& arena) {
  const std::uint64_t size = file.size_bytes();
  if (size > kMaxStringBytes) {
    throw Error(ErrorCode::kLimitExceeded, "\"{}\" is larger than the {} that a value may have", file.path(),
                size_text(kMaxStringBytes));
  }
  char* const bytes = arena.allocate<char>(size);
  file.read(0, std::as_writable_bytes(std::span(bytes, size)));
  if (type == TypeId::kVarchar && !is_valid_utf8({bytes, size})) {
    throw Error(ErrorCode::kConversion, "\"{}\" is not UTF-8 text", file.path()).hint("read_blob() takes any bytes");
  }
  return flat_vector(new (arena.allocate<StringRef>(1)) StringRef(std::string_view(bytes, size)));
}

// A morsel for each file, which is opened only for the columns that need it.
std::shared_ptr<const TableSource> open_contents(std::string_view function, TypeId type, const TableFunctionCall& call,
                                                 const SourceContext& context) {
  enum Column : std::size_t { kName, kContent, kSize, kModified };
  std::vector<std::string> paths = existing_files(function, call, context);
  const std::vector<std::size_t> row_counts(paths.size(), 1);
  return make_piece_source(
      {{"filename", TypeId::kVarchar},
       {"content", type},
       {"size", TypeId::kBigInt},
       {"last_modified", TypeId::kTimestampTz}},
      row_counts, [paths = std::move(paths), type, context](const PieceRows& rows, std::size_t column, Arena& arena) {
        if (column == kName) return constant_vector(path_value(paths[rows.piece]), arena);
        const std::shared_ptr<const File> file = open_input(paths[rows.piece], context);
        if (column == kContent) return content_of(*file, type, arena);
        const FileVersion version = file->version();
        const std::int64_t number =
            column == kSize ? static_cast<std::int64_t>(version.size_bytes) : version.modified_nanos / 1000;
        return constant_vector(Value::bigint(number), arena);
      });
}

}  // namespace

std::shared_ptr<const TableSource> open_glob(const TableFunctionCall& call, const SourceContext& context) {
  std::vector<Value> names;
  for (const std::string& path : existing_files("glob", call, context)) names.push_back(path_value(path));
  const std::size_t row_counts[] = {names.size()};
  return make_piece_source({{"file", TypeId::kVarchar}}, row_counts,
                           [names = std::move(names)](const PieceRows& rows, std::size_t, Arena& arena) {
                             auto* texts = arena.allocate<StringRef>(rows.count);
                             for (std::size_t i = 0; i < rows.count; ++i) {
                               texts[i] = copy_string(names[rows.first + i].as_string(), arena);
                             }
                             return flat_vector(texts);
                           });
}

std::shared_ptr<const TableSource> open_read_text(const TableFunctionCall& call, const SourceContext& context) {
  return open_contents("read_text", TypeId::kVarchar, call, context);
}

std::shared_ptr<const TableSource> open_read_blob(const TableFunctionCall& call, const SourceContext& context) {
  return open_contents("read_blob", TypeId::kBlob, call, context);
}

}  // namespace tiercel
