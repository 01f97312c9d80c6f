#include "formats/copy/copy_output.h"

#include "expression/evaluator.h"

namespace tiercel {
namespace {

void fill_in(std::string& name, std::string_view field, FunctionRef<std::string()> value) {
  for (std::size_t at = 0; (at = name.find(field, at)) != std::string::npos;) name.replace(at, field.size(), value());
}

std::string file_name(std::string pattern, std::size_t number, MemoryPool& memory) {
  fill_in(pattern, "{i}", [&] { return std::to_string(number); });
  for (const UuidField& field : kUuidFields) {
    fill_in(pattern, field.text,
            [&] { return evaluate_constant(make_call(builtin_functions(), field.function, {}), memory).to_string(); });
  }
  return pattern;
}

}  // namespace

class CopyOutput::OpenFile {
 public:
  OpenFile(std::unique_ptr<OutputFile> file, const CopyTarget& target, MemoryPool& memory)
      : file_(std::move(file)), frame_(target.writer->make_frame()), target_(target), memory_(memory) {
    append_framing(frame_->begin());
  }

  void write(FilePiece& piece) {
    append_framing(frame_->add(piece, size_bytes_));
    append(piece.bytes.view());
  }

  void finish() {
    append_framing(frame_->finish(size_bytes_));
    // No bytes at all would be no valid gzip file.
    if (size_bytes_ == 0 && is_compressed()) append(compress("", target_.compression, memory_).view());
    flush();
  }

  void commit() { file_->commit(); }
  std::uint64_t size_bytes() const { return size_bytes_; }

 private:
  // Smaller writes wait for company. There may be very many open files.
  static constexpr std::size_t kMaxWaitingBytes = 4096;

  bool is_compressed() const { return target_.compression != TextCompression::kNone; }

  void append_framing(std::string_view text) {
    if (text.empty()) return;
    append(is_compressed() ? compress(text, target_.compression, memory_).view() : text);
  }

  void append(std::string_view bytes) {
    size_bytes_ += bytes.size();
    if (waiting_.size() + bytes.size() <= kMaxWaitingBytes) {
      waiting_ += bytes;
      return;
    }
    flush();
    file_->append(std::as_bytes(std::span(bytes)));
  }

  void flush() {
    if (!waiting_.empty()) file_->append(std::as_bytes(std::span(waiting_)));
    waiting_.clear();
  }

  std::unique_ptr<OutputFile> file_;
  std::unique_ptr<FileFrame> frame_;
  const CopyTarget& target_;
  MemoryPool& memory_;
  std::string waiting_;
  std::uint64_t size_bytes_ = 0;
};

CopyOutput::CopyOutput(const CopyTarget& target, SourceContext context)
    : target_(target), context_(std::move(context)) {
  if (target.is_folder) {
    folder_ = open_output_folder(target.path, target.existing, *context_.files);
  } else {
    only_file_ = std::make_unique<OpenFile>(context_.files->create(target.path), target, context_.memory);
  }
}

CopyOutput::~CopyOutput() = default;

void CopyOutput::write(const std::string& folder, FilePiece& piece) {
  context_.check_interrupt();
  if (only_file_ != nullptr) return only_file_->write(piece);
  Partition& partition = partitions_[folder];
  if (partition.file == nullptr) start_file(folder, partition);
  partition.file->write(piece);
  if (target_.file_size_bytes && partition.file->size_bytes() >= *target_.file_size_bytes) close_file(partition);
}

void CopyOutput::finish() {
  if (only_file_ != nullptr) return only_file_->finish();
  if (partitions_.empty() && target_.partition_columns.empty()) start_file("", partitions_[""]);
  close_files();
}

void CopyOutput::commit() {
  context_.check_interrupt();
  only_file_ != nullptr ? only_file_->commit() : folder_->commit();
}

void CopyOutput::start_file(const std::string& folder, Partition& partition) {
  if (open_count_ == folder_->max_open_files()) close_files();
  const std::string name = folder + file_name(target_.name_pattern, partition.file_count++, context_.memory);
  partition.file = std::make_unique<OpenFile>(folder_->create(name), target_, context_.memory);
  opened_.push_back(&partition);
  ++open_count_;
}

void CopyOutput::close_file(Partition& partition) {
  if (partition.file == nullptr) return;
  context_.check_interrupt();
  partition.file->finish();
  partition.file->commit();
  partition.file.reset();
  --open_count_;
}

void CopyOutput::close_files() {
  for (Partition* partition : std::exchange(opened_, {})) close_file(*partition);
}

}  // namespace tiercel
