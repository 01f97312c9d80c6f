#include "formats/copy/copy_target.h"

#include <algorithm>

#include "common/ascii.h"
#include "common/error.h"
#include "common/size_text.h"
#include "formats/option_values.h"

namespace tiercel {
namespace {

struct Options {
  std::optional<TextCompression> compression;
  std::vector<std::string> partition_names;
  bool writes_partition_columns = false;
  bool is_per_thread = false;
  std::string existing;  // The name of the option.
  std::optional<std::string> name_pattern;
  std::optional<std::string> extension;
  std::optional<std::uint64_t> file_size_bytes;
  std::vector<NamedArgument> of_format;
};

std::string name_option(const NamedArgument& option) {
  const std::string& text = option_text(option);
  if (text.empty() || text.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    throw_bad_option(option, "part of a file's name, without a slash");
  }
  return text;
}

std::uint64_t size_option(const NamedArgument& option) {
  if (option.value.type() != TypeId::kVarchar) return static_cast<std::uint64_t>(option_integer(option, 1));
  const double bytes = parse_size_text(option_text(option));
  if (!(bytes >= 1 && bytes < 0x1p63)) throw_bad_option(option, "a size such as '100MB'");
  return static_cast<std::uint64_t>(bytes);
}

void take_option(const NamedArgument& option, const FileFormat& format, Options& options) {
  const std::string& name = option.name;
  if (name == "compression" && format.is_text) {
    options.compression = compression_option(option);
  } else if (name == "partition_by") {
    options.partition_names = option_texts(option);
  } else if (name == "write_partition_columns") {
    options.writes_partition_columns = option_boolean(option);
  } else if (name == "per_thread_output") {
    options.is_per_thread = option_boolean(option);
  } else if (name == "overwrite" || name == "overwrite_or_ignore" || name == "append") {
    if (option_boolean(option) && !std::exchange(options.existing, name).empty()) {
      throw Error(ErrorCode::kInvalidArgument, "COPY takes only one of OVERWRITE, OVERWRITE_OR_IGNORE and APPEND");
    }
  } else if (name == "filename_pattern") {
    options.name_pattern = name_option(option);
  } else if (name == "file_extension") {
    options.extension = name_option(option);
  } else if (name == "file_size_bytes") {
    options.file_size_bytes = size_option(option);
  } else if (name == "use_tmp_file" || name == "preserve_order") {
    option_boolean(option);  // Both always hold.
  } else {
    options.of_format.push_back(option);
  }
}

std::size_t find_partition_column(const std::string& name, const Schema& schema) {
  std::vector<std::string> names;
  for (const Field& field : schema) {
    if (!equal_ignoring_case(field.name, name)) {
      names.push_back(field.name);
    } else if (field.type.is_nested()) {
      throw Error(ErrorCode::kUnsupported, "PARTITION_BY does not support \"{}\", a {}", name, field.type.name());
    } else {
      return names.size();
    }
  }
  throw Error(ErrorCode::kUnknownColumn, "PARTITION_BY names \"{}\", which is no column of the rows", name)
      .suggest(closest_name(name, names));
}

void choose_columns(const Options& options, CopyTarget& target) {
  std::vector<std::size_t>& keys = target.partition_columns;
  for (const std::string& name : options.partition_names) {
    keys.push_back(find_partition_column(name, target.schema));
    if (std::ranges::count(keys, keys.back()) > 1) {
      throw Error(ErrorCode::kInvalidArgument, "PARTITION_BY names \"{}\" twice", name);
    }
  }
  for (std::size_t column = 0; column < target.schema.size(); ++column) {
    if (options.writes_partition_columns || std::ranges::count(keys, column) == 0) {
      target.written_columns.push_back(column);
    }
  }
  if (target.written_columns.empty()) {
    throw Error(ErrorCode::kInvalidArgument, "PARTITION_BY leaves no column to write")
        .hint("WRITE_PARTITION_COLUMNS puts them in the files as well");
  }
}

std::string name_pattern_of(const Options& options, const CopyTarget& target) {
  const bool appends = options.existing == "append";
  std::string pattern = options.name_pattern.value_or(appends ? "{uuid}" : "data_{i}");
  const bool has_uuid = std::ranges::any_of(
      kUuidFields, [&](const UuidField& field) { return pattern.find(field.text) != std::string::npos; });
  if (appends && !has_uuid) {
    throw Error(ErrorCode::kInvalidArgument, "APPEND needs {{uuid}} in FILENAME_PATTERN, so that it replaces no file");
  }
  if (!has_uuid && pattern.find("{i}") == std::string::npos) pattern += "{i}";
  const std::string_view known = target.format->extensions;
  const std::string usual = fmt::format("{}{}", known.substr(0, known.find(' ')), suffix_of(target.compression));
  return pattern + '.' + options.extension.value_or(usual);
}

// Under such a name, other bytes would pass for a file that no program could open.
void refuse_foreign_extension(const std::string& path) {
  constexpr std::string_view kExtensions[] = {"xlsx", "xls", "ods", "zip", "bz2", "xz", "lz4"};
  const std::string extension = extension_of(path);
  if (std::ranges::count(kExtensions, extension) == 0) return;
  throw Error(ErrorCode::kUnsupported, "writing .{} files is not supported", extension)
      .hint("write .csv, .csv.gz, .csv.zst or .parquet");
}

}  // namespace

CopyTarget make_copy_target(std::string path, const FileFormat& format, Schema schema,
                            const std::vector<NamedArgument>& given, MemoryPool& memory) {
  if (format.make_writer == nullptr) throw Error(ErrorCode::kUnsupported, "writing {} is not supported", format.name);
  refuse_foreign_extension(path);
  Options options;
  for (const NamedArgument& option : given) take_option(option, format, options);
  CopyTarget target{std::move(path), &format, std::move(schema)};
  if (format.is_text) target.compression = options.compression.value_or(compression_by_extension(target.path));
  choose_columns(options, target);

  target.is_folder = !target.partition_columns.empty() || options.is_per_thread || options.file_size_bytes;
  if (!target.is_folder && options.existing == "append") {
    throw Error(ErrorCode::kUnsupported, "APPEND to a single file is not supported")
        .hint("it adds files to a folder, with PARTITION_BY, FILE_SIZE_BYTES or PER_THREAD_OUTPUT");
  }
  if (!options.existing.empty()) {
    target.existing = options.existing == "overwrite" ? ExistingFiles::kRemove : ExistingFiles::kKeep;
  }
  target.name_pattern = name_pattern_of(options, target);
  target.file_size_bytes = options.file_size_bytes;

  Schema written;
  for (const std::size_t column : target.written_columns) written.push_back(target.schema[column]);
  target.writer = format.make_writer(written, options.of_format, extension_of(target.path), memory);
  return target;
}

}  // namespace tiercel
