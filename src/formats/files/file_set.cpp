#include "formats/files/file_set.h"

#include <algorithm>
#include <numeric>

#include "common/ascii.h"
#include "formats/files/file_opening.h"
#include "formats/source_support.h"
#include "formats/type_widening.h"
#include "functions/typing.h"

namespace tiercel {
namespace {

bool is_moment(const Type& type) { return type == TypeId::kDate || type.is_timestamp(); }

// Without `falls_back_on_text`, only types of one kind meet.
std::optional<Type> wider_type(const Type& a, const Type& b, bool falls_back_on_text) {
  if (a == b || b == TypeId::kNull) return a;
  if (a == TypeId::kNull) return b;
  if ((a.is_numeric() && b.is_numeric()) || (is_moment(a) && is_moment(b)) || (a.is_nested() && a.id() == b.id())) {
    try {
      const Operand operands[] = {{a}, {b}};
      return unify(operands);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kTypeMismatch) throw;
    }
  }
  return falls_back_on_text ? std::optional<Type>(TypeId::kVarchar) : std::nullopt;
}

std::string describe(const Field& field) { return fmt::format("\"{}\" {}", field.name, field.type.name()); }

std::optional<std::size_t> find_named(const Schema& schema, std::string_view name) {
  const auto is_named = [&](const Field& field) { return equal_ignoring_case(field.name, name); };
  const auto found = std::ranges::find_if(schema, is_named);
  return found == schema.end() ? std::nullopt : std::optional<std::size_t>(found - schema.begin());
}

bool has_untyped_column(const Schema& schema) {
  return std::ranges::any_of(schema, [](const Field& field) { return field.type == TypeId::kNull; });
}

}  // namespace

FileSet::FileSet(const FileFormat& format, std::vector<std::string> paths, FileSetOptions options,
                 SourceContext context)
    : format_(format), options_(std::move(options)), context_(std::move(context)) {
  std::vector<PathColumn> partitions = find_hive_columns(paths, options_.hive, context_.memory);
  for (std::string& path : paths) files_.push_back({std::move(path)});
  open_model();
  if (files_.size() > 1 && (partitions.empty() || !may_defer())) {
    settle_all();
  } else {
    widen_by(files_[model_]);
  }
  if (format_.check_column_options != nullptr) format_.check_column_options(options_.of_format, stored_);
  for (Field& field : stored_) {
    if (format_.is_text && field.type == TypeId::kNull) field.type = TypeId::kVarchar;
  }
  is_settled_ = true;
  for (SetFile& file : files_) {
    file.is_fitted = file.file != nullptr;
    file.positions.resize(stored_.size());
  }
  add_path_columns(std::move(partitions));
}

Value FileSet::value_of(std::size_t column, std::size_t file) const {
  return column == filename_column_ ? path_value(files_[file].path) : hive_values_[column][file];
}

void FileSet::open(std::span<const std::size_t> files) {
  std::vector<std::size_t> unopened;
  std::ranges::copy_if(files, std::back_inserter(unopened), [&](std::size_t i) { return !files_[i].is_fitted; });
  open_sources(unopened);
  for (const std::size_t i : unopened) {
    if (files_[i].habits.are_wanted) {
      throw Error(ErrorCode::kTypeMismatch, "\"{}\" has values that only the other files can settle",
                  files_[i].file->path());
    }
    widen_by(files_[i]);
    files_[i].is_fitted = true;
  }
}

void FileSet::open_model() {
  for (model_ = 0; model_ < files_.size(); ++model_) {
    context_.check_interrupt();
    open_source(files_[model_], nullptr, files_.size() > 1);
    if (files_[model_].source != nullptr) return;
  }
  model_ = 0;
  open_source(files_[0], nullptr, false);
}

void FileSet::open_source(SetFile& file, const Schema* settled, bool one_of_many) const {
  if (file.file == nullptr) {
    file.file = open_input(file.path, context_);
    const TextCompression compression = options_.compression.value_or(compression_by_extension(file.path));
    if (format_.is_text && compression != TextCompression::kNone) {
      file.file = decompress(*file.file, compression, context_);
    }
  }
  if (format_.is_text && one_of_many && file.file->size_bytes() == 0) return;
  const Schema* table = options_.table ? &*options_.table : nullptr;
  file.source =
      format_.open({file.file, options_.of_format, context_, table, settled, one_of_many, &file.habits, habits_});
}

void FileSet::open_sources(std::span<const std::size_t> files) {
  Schema settled = stored_;
  std::erase_if(settled, [](const Field& field) { return field.type == TypeId::kNull; });
  context_.scheduler.parallel_for(files.size(),
                                  [&](std::size_t i, std::size_t) { open_source(files_[files[i]], &settled, true); });
}

bool FileSet::may_defer() const {
  if (options_.unites_columns || context_.guesses == nullptr) return false;
  if (has_untyped_column(model().source->schema()) || model().habits.are_wanted) return false;
  // A text file that is opened late may guess its own types, so the source must be watched.
  return format_.is_text ? context_.guesses->may_guess() : context_.guesses->may_defer();
}

// A text file is read again in the wider type, and not cast to it, which would turn 1.50 into '1.5'.
void FileSet::settle_all() {
  const auto is_narrower = [&](const SetFile& file) {
    for (std::size_t column = 0; column < file.positions.size(); ++column) {
      if (!file.positions[column]) continue;
      const Type& type = file.source->schema()[*file.positions[column]].type;
      if (type != stored_[column].type && type != TypeId::kNull) return true;
    }
    return false;
  };
  std::vector<std::size_t> pending(files_.size() - model_);
  std::iota(pending.begin(), pending.end(), model_);
  if (!model().habits.are_wanted) widen_by(files_[model_]);
  open_sources(std::span(pending).subspan(1));
  share_habits();
  while (!pending.empty()) {
    bool has_widened = false;
    for (const std::size_t i : std::exchange(pending, {})) has_widened |= widen_by(files_[i]);
    for (std::size_t i = 0; has_widened && format_.is_text && i < files_.size(); ++i) {
      if (is_narrower(files_[i])) pending.push_back(i);
    }
    open_sources(pending);
  }
}

// So that one day's export, all of 01/02/2024, is read as the others show.
void FileSet::share_habits() {
  std::vector<std::size_t> wanting;
  for (std::size_t i = 0; i < files_.size(); ++i) {
    habits_.add(files_[i].habits);
    if (files_[i].habits.are_wanted) wanting.push_back(i);
  }
  if (habits_.decimal_comma != habits_.decimal_point || habits_.day_first != habits_.month_first) open_sources(wanting);
}

std::size_t FileSet::find_or_add(const Field& field, const SetFile& file) {
  std::string name = ascii_lower(field.name);
  if (const auto found = stored_by_name_.find(name); found != stored_by_name_.end()) return found->second;
  if (&file != &model() && !options_.unites_columns) throw_mismatch(file, describe(field), model(), "no such column");
  stored_by_name_.emplace(std::move(name), stored_.size());
  stored_.push_back({field.name, TypeId::kNull});
  origins_.push_back(&file);
  return stored_.size() - 1;
}

// Finds the file's columns, and returns whether any type had to change.
bool FileSet::widen_by(SetFile& file) {
  file.positions.assign(stored_.size(), std::nullopt);
  if (file.source == nullptr) return false;
  Schema fields = file.source->schema();
  make_names_unique(fields);
  bool has_widened = false;
  for (std::size_t position = 0; position < fields.size(); ++position) {
    const Field& field = fields[position];
    const std::size_t column = find_or_add(field, file);
    file.positions.resize(stored_.size());
    file.positions[column] = position;
    Field& known = stored_[column];
    const std::optional<Type> type = wider_type(known.type, field.type, format_.is_text || options_.unites_columns);
    if (type == known.type) continue;
    if (!type || is_settled_) throw_mismatch(file, describe(field), *origins_[column], describe(known));
    known.type = *type;
    origins_[column] = &file;
    has_widened = true;
  }
  for (std::size_t column = 0; column < stored_.size() && !options_.unites_columns; ++column) {
    if (!file.positions[column]) throw_mismatch(file, "no such column", *origins_[column], describe(stored_[column]));
  }
  return has_widened;
}

void FileSet::add_path_columns(std::vector<PathColumn> partitions) {
  schema_ = stored_;
  const auto add_filename = [&](const std::string& name) {
    filename_column_ = schema_.size();
    schema_.push_back({name, TypeId::kVarchar});
  };
  if (const std::optional<std::string>& name = options_.filename_column) {
    const auto is_named = [&](const PathColumn& column) { return equal_ignoring_case(column.field.name, *name); };
    if (find_named(schema_, *name) || std::ranges::any_of(partitions, is_named)) {
      throw Error(ErrorCode::kInvalidArgument, "\"{}\" has a column \"{}\" already", model().file->path(), *name)
          .hint("give the file's name another column, with filename = 'name'");
    }
    add_filename(*name);
  }
  hive_values_.resize(schema_.size() + partitions.size() + 1);
  for (PathColumn& partition : partitions) {
    std::optional<std::size_t> column = find_named(stored_, partition.field.name);
    // A folder that merely looks like a partition must not hide what the files say.
    if (column && !options_.hive.enabled) continue;
    if (!column) {
      column = schema_.size();
      schema_.push_back(partition.field);
    }
    schema_[*column].type = partition.field.type;
    hive_values_[*column] = std::move(partition.values);
  }
  if (options_.takes_hidden_columns && !filename_column_ && !find_named(schema_, "filename")) {
    add_filename("filename");
    hidden_column_count_ = 1;
  }
}

void FileSet::throw_mismatch(const SetFile& file, std::string_view has, const SetFile& other,
                             std::string_view other_has) const {
  throw Error(ErrorCode::kTypeMismatch, "\"{}\" has {} where \"{}\" has {}", file.file->path(), has, other.file->path(),
              other_has)
      .hint("union_by_name = true reads files whose columns differ");
}

}  // namespace tiercel
