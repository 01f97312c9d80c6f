// Cuts a JSON file into blocks of whole records, which threads then parse apart. A block runs from the first gap
// between records at or after a multiple of the block size to the first at or after the next.
//
// No cut is guessed. No string holds a line break, and within brackets a comma or a colon parts any two values, so a
// line break between two values is a gap wherever it is. In an array, or without line breaks, a quick pass over the
// quotes and brackets, in order, tells how deep each block starts.
#pragma once

#include <mutex>
#include <vector>

#include "formats/file_window.h"
#include "formats/json/json_nesting_kernels.h"
#include "formats/json/json_options.h"
#include "formats/json/json_tokens.h"

namespace tiercel::json {

struct Document {
  std::shared_ptr<const File> file;
  SourceContext context;
  Options options;
  std::uint64_t begin = 0;  // Past the byte order mark.
  Framing framing = Framing::kLines;

  std::uint64_t size_bytes() const { return file->size_bytes() - begin; }
  // Then every line break is a gap, so that one bad line spoils no other.
  bool skips_bad_lines() const { return options.ignores_errors && framing == Framing::kLines; }
  // Adds the file, the line's number and the text there.
  Error locate(const Error& error, std::uint64_t offset) const;
};

// Reads the head of the file to tell its framing.
Document open_document(const FileRequest& request);

// In an array, each starts with the "[" or a comma.
struct Block {
  std::string_view text;
  std::uint64_t offset = 0;
  bool is_first = false;
  bool is_last = false;
};

// Threads share it.
class BlockCutter {
 public:
  // The document outlives it, and the size is a multiple of 64.
  BlockCutter(const Document& document, std::size_t block_bytes) : document_(document), block_bytes_(block_bytes) {}

  std::size_t block_count() const { return (document_.size_bytes() + block_bytes_ - 1) / block_bytes_; }
  // It may be empty. The window is attached to the file, and the text lasts until it moves.
  Block read(std::size_t block, FileWindow& window);

 private:
  std::string_view fetch(std::size_t block, std::size_t extra_bytes, FileWindow& window) const;
  Nesting nesting_before(std::size_t block, FileWindow& window);
  std::size_t find_gap(std::string_view text, std::size_t from, const Nesting& nesting) const;

  const Document& document_;
  std::size_t block_bytes_;
  std::mutex mutex_;
  std::vector<Nesting> nestings_{1};  // Before each block, as far as is known. Guarded by mutex_.
};

}  // namespace tiercel::json
