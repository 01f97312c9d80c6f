#include "formats/files/file_opening.h"

#include <algorithm>

#include "common/error.h"
#include "common/home_folder.h"
#include "common/spool.h"
#include "types/text.h"

namespace tiercel {
namespace {

class ReopenedFile final : public File {
 public:
  ReopenedFile(const File& file, std::shared_ptr<FileAccess> files)
      : path_(file.path()), version_(file.version()), files_(std::move(files)) {}

  const std::string& path() const override { return path_; }
  FileVersion version() const override { return version_; }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const override { reopen()->read(offset, bytes); }
  void read_ranges(std::span<const ReadRequest> requests) const override { reopen()->read_ranges(requests); }

 private:
  std::unique_ptr<File> reopen() const { return files_->reopen(path_, version_); }

  std::string path_;
  FileVersion version_;
  std::shared_ptr<FileAccess> files_;
};

}  // namespace

std::vector<std::string> patterns_of(std::string_view function, const TableFunctionCall& call) {
  std::vector<Value> values = call.arguments;
  const bool has_one = values.size() == 1;
  if (has_one && !values[0].is_null() && values[0].type().id() == TypeId::kList) values = values[0].elements();
  const auto is_text = [](const Value& value) { return !value.is_null() && value.type() == TypeId::kVarchar; };
  if (!has_one || values.empty() || !std::ranges::all_of(values, is_text)) {
    throw Error(ErrorCode::kInvalidArgument, "{}() takes the path of a file, or a pattern, as text, or a list of them",
                function);
  }
  std::vector<std::string> patterns;
  for (const Value& value : values) patterns.push_back(expand_home(value.as_string()));
  return patterns;
}

std::shared_ptr<const File> open_input(const std::string& path, const SourceContext& context) {
  if (is_url(path)) return context.files->open(path);
  if (context.spool != nullptr) {
    if (auto spooled = context.spool->read_stream(path, context.interrupted)) return spooled;
  }
  return std::make_shared<ReopenedFile>(*context.files->open(path), context.files);
}

Value path_value(const std::string& path) {
  std::string shown = shown_path(path);
  if (is_valid_utf8(shown)) return Value::varchar(std::move(shown));
  throw Error(ErrorCode::kConversion, "the name of the file \"{}\" is not UTF-8", format_blob(shown));
}

}  // namespace tiercel
