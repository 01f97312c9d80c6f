// The files that one call names, and the columns that they have between them.
//
// The schema never changes. It covers every file that was open when it was made; a file that is opened later and does
// not fit it is an error, on which the statement starts over with all files open (see type_widening.h).
#pragma once

#include <unordered_map>

#include "formats/file_format.h"
#include "formats/files/hive_partitions.h"
#include "formats/files/text_compression.h"

namespace tiercel {

struct FileSetOptions {
  bool unites_columns = false;
  std::optional<std::string> filename_column;
  bool takes_hidden_columns = false;
  HiveOptions hive;
  std::optional<TextCompression> compression;
  std::optional<Schema> table;  // As in FileRequest.
  std::vector<NamedArgument> of_format;
};

struct SetFile {
  std::string path;
  bool is_fitted = false;                     // The members below are final.
  std::shared_ptr<const File> file;           // Null until it is opened.
  std::shared_ptr<const TableSource> source;  // Null for an empty text file among others.
  // For each stored column of the set, its position in the source.
  std::vector<std::optional<std::size_t>> positions;
  Habits habits;
};

// Only the statement's thread opens files. Workers read what it has opened.
class FileSet {
 public:
  FileSet(const FileFormat& format, std::vector<std::string> paths, FileSetOptions options, SourceContext context);

  const Schema& schema() const { return schema_; }
  std::size_t hidden_column_count() const { return hidden_column_count_; }
  std::span<const SetFile> files() const { return files_; }
  // The first file that has a source. It is always open.
  const SetFile& model() const { return files_[model_]; }
  const SourceContext& context() const { return context_; }

  // Whether its values come from the paths.
  bool is_path_column(std::size_t column) const { return column == filename_column_ || !hive_values_[column].empty(); }
  Value value_of(std::size_t column, std::size_t file) const;
  // The file that gave a stored column its type.
  const std::string& origin_of(std::size_t column) const { return origins_[column]->file->path(); }

  // In parallel.
  void open(std::span<const std::size_t> files);

 private:
  void open_model();
  void open_source(SetFile& file, const Schema* settled, bool one_of_many) const;
  void open_sources(std::span<const std::size_t> files);
  bool may_defer() const;
  void settle_all();
  void share_habits();
  std::size_t find_or_add(const Field& field, const SetFile& file);
  bool widen_by(SetFile& file);
  void add_path_columns(std::vector<PathColumn> partitions);
  [[noreturn]] void throw_mismatch(const SetFile& file, std::string_view has, const SetFile& other,
                                   std::string_view other_has) const;

  const FileFormat& format_;
  FileSetOptions options_;
  SourceContext context_;
  std::vector<SetFile> files_;
  std::size_t model_ = 0;
  Habits habits_;  // Of all files, once they are open.

  Schema stored_;  // The first columns of schema_, with the types that the files have.
  std::unordered_map<std::string, std::size_t> stored_by_name_;  // In lower case.
  std::vector<const SetFile*> origins_;
  bool is_settled_ = false;

  Schema schema_;
  std::vector<std::vector<Value>> hive_values_;  // For each column. Empty unless it is a partition.
  std::optional<std::size_t> filename_column_;
  std::size_t hidden_column_count_ = 0;
};

}  // namespace tiercel
