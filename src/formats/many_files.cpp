#include "formats/many_files.h"

#include "common/ascii.h"
#include "common/error.h"
#include "formats/files/file_opening.h"
#include "formats/files/file_set_source.h"
#include "formats/option_values.h"

namespace tiercel {
namespace {

// Returns false if it is the format's.
bool take_column_option(const NamedArgument& option, FileSetOptions& options) {
  const std::string& name = option.name;
  if (name == "union_by_name") {
    options.unites_columns |= option_boolean(option);
  } else if (name == "filename" && option.value.type() == TypeId::kVarchar) {
    options.filename_column = option_text(option);
  } else if (name == "filename") {
    options.filename_column = option_boolean(option) ? std::optional(name) : std::nullopt;
  } else if (name == "hive_partitioning") {
    options.hive.enabled = option_boolean(option);
  } else if (name == "hive_types_autocast") {
    options.hive.infers_types = option_boolean(option);
  } else if (name == "hive_types") {
    options.hive.types = option_columns(option);
  } else {
    return false;
  }
  return true;
}

FileSetOptions parse_options(const FileFormat& format, const TableFunctionCall& call, const Schema* table) {
  FileSetOptions options{.unites_columns = format.unites_columns, .takes_hidden_columns = call.takes_hidden_columns};
  for (const NamedArgument& option : call.named_arguments) {
    if (format.is_text && option.name == "compression") {
      options.compression = compression_option(option);
    } else if (!take_column_option(option, options)) {
      options.of_format.push_back(option);
    }
  }
  if (!options.hive.types.empty()) {
    if (options.hive.enabled == false) throw Error(ErrorCode::kInvalidArgument, "hive_types needs hive_partitioning");
    options.hive.enabled = true;
  }
  if (table == nullptr) return options;
  if (options.filename_column || options.hive.enabled == true) {
    throw Error(ErrorCode::kUnsupported, "COPY FROM does not support filename or hive_partitioning")
        .hint(fmt::format("use INSERT INTO ... BY NAME FROM read_{}(...)", format.name));
  }
  options.hive.enabled = false;
  options.table = *table;
  return options;
}

// A folder stands for the files in it, at any depth, that have one of the format's extensions. Text has too many.
std::vector<std::string> paths_for(const std::string& pattern, const FileFormat& format, FileAccess& files) {
  std::vector<std::string> paths = files.glob(pattern);
  const bool may_be_folder = is_url(pattern) ? pattern.ends_with('/') : !is_regular_file(pattern);
  if (format.is_text || pattern.empty() || !may_be_folder || paths != std::vector{pattern}) return paths;
  std::vector<std::string> inside = files.glob(pattern + (pattern.ends_with('/') ? "**" : "/**"));
  const std::string extensions = fmt::format(" {} ", format.extensions);
  std::erase_if(inside, [&](const std::string& path) {
    return extensions.find(fmt::format(" {} ", ascii_lower(path.substr(path.rfind('.') + 1)))) == std::string::npos;
  });
  return inside.empty() ? paths : inside;
}

}  // namespace

std::shared_ptr<const TableSource> open_files(std::string_view format_name, const TableFunctionCall& call,
                                              const SourceContext& context, const Schema* table) {
  const FileFormat& format = *find_file_format(format_name);
  if (format.open == nullptr) throw Error(ErrorCode::kUnsupported, "reading {} files is not supported", format.name);
  const std::vector<std::string> patterns = patterns_of(fmt::format("read_{}", format.name), call);
  FileSetOptions options = parse_options(format, call, table);
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns) {
    const std::vector<std::string> matches = paths_for(pattern, format, *context.files);
    if (matches.empty()) throw Error(ErrorCode::kIo, "no file matches \"{}\"", shown_path(pattern));
    paths.insert(paths.end(), matches.begin(), matches.end());
  }
  return make_file_set_source(std::make_shared<FileSet>(format, std::move(paths), std::move(options), context));
}

}  // namespace tiercel
