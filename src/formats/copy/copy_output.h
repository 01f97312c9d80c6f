// The files of one COPY ... TO, for one thread at a time. Destroyed without commit(), it leaves nothing behind.
#pragma once

#include <map>

#include "formats/copy/copy_target.h"

namespace tiercel {

class CopyOutput {
 public:
  // The target outlives it.
  CopyOutput(const CopyTarget& target, SourceContext context);
  ~CopyOutput();

  // Pieces come in order, already compressed. `folder` is that of a partition, and is empty or ends in a slash.
  void write(const std::string& folder, FilePiece& piece);
  // Ends the files, which are not yet in place.
  void finish();
  void commit();

 private:
  class OpenFile;
  struct Partition {
    std::unique_ptr<OpenFile> file;
    std::size_t file_count = 0;
  };

  void start_file(const std::string& folder, Partition& partition);
  void close_file(Partition& partition);
  void close_files();

  const CopyTarget& target_;
  SourceContext context_;
  std::unique_ptr<OutputFolder> folder_;
  std::unique_ptr<OpenFile> only_file_;  // Without a folder.
  std::map<std::string, Partition> partitions_;
  std::vector<Partition*> opened_;  // Since close_files().
  std::size_t open_count_ = 0;
};

}  // namespace tiercel
