#include "formats/arrow/ipc/ipc_index.h"

#include <algorithm>

#include "formats/arrow/arrow_column.h"

namespace tiercel::ipc {
namespace {

constexpr std::size_t kPrefetchedMessages = 256;
constexpr std::size_t kMaxPrefetchedBytes = 64 << 10;

class IndexReader {
 public:
  IndexReader(const File& file, const SourceContext& context) : file_(file, context.memory), context_(context) {}

  Index read() {
    try {
      if (const std::optional<Footer> footer = read_footer(file_, context_.memory)) {
        read_file(*footer->metadata);
      } else {
        read_stream();
      }
    } catch (const Error& error) {
      rethrow_naming_file(error, file_, message_offset_ == 0 ? "" : fmt::format(" at byte {}", message_offset_));
    }
    return std::move(index_);
  }

 private:
  std::optional<Message> next(std::uint64_t& offset) {
    context_.check_interrupt();
    message_offset_ = offset;
    return read_message(file_, offset, context_.memory);
  }

  void read_stream() {
    std::uint64_t offset = 0;
    const std::optional<Message> first = next(offset);
    index_.schema = read_schema(first ? first->metadata->header_as_Schema() : nullptr);
    // The marker at the end is optional.
    while (offset < file_.size_bytes()) {
      const std::optional<Message> message = next(offset);
      if (!message) {
        require(offset == file_.size_bytes(), "more bytes follow the end of the stream");
      } else if (message->metadata->header_type() == wire::Header::DictionaryBatch) {
        add_dictionary(*message, true);
      } else {
        add_batch(*message);
      }
    }
  }

  void read_file(const wire::Footer& footer) {
    index_.schema = read_schema(footer.schema());
    for (const wire::Block& block : elements_of<wire::Block>(footer.dictionaries()))
      add_dictionary(read_block(block), false);
    const auto batches = elements_of<wire::Block>(footer.record_batches());
    for (std::size_t i = 0; i < batches.size(); ++i) {
      if (file_.is_remote() && i % kPrefetchedMessages == 0) {
        prefetch(std::span(batches).subspan(i, std::min(kPrefetchedMessages, batches.size() - i)));
      }
      add_batch(read_block(batches[i]));
    }
  }

  void prefetch(std::span<const wire::Block> blocks) {
    std::vector<FileRange> ranges;
    for (const wire::Block& block : blocks) {
      const auto size = std::clamp<std::size_t>(static_cast<std::size_t>(block.metadata_length()), kUsualMetadataBytes,
                                                kMaxPrefetchedBytes);
      ranges.push_back({static_cast<std::uint64_t>(block.offset()), size});
    }
    file_.prefetch(std::move(ranges));
  }

  Message read_block(const wire::Block& block) {
    auto offset = static_cast<std::uint64_t>(block.offset());
    std::optional<Message> message = next(offset);
    require(message && message->body.size_bytes == static_cast<std::uint64_t>(block.body_length()),
            "the footer does not match the message");
    // Otherwise a small footer could ask for endless work.
    listed_bytes_ += offset - message_offset_;
    require(listed_bytes_ <= file_.size_bytes(), "the footer lists messages that overlap");
    return std::move(*message);
  }

  void add_batch(const Message& message) {
    const StoredBatch batch(message, message.metadata->header_as_RecordBatch(), index_.schema.arrays);
    for (const Column& column : index_.schema.columns) {
      require(batch.arrays[column.first_array].length == batch.row_count,
              "a column is not as long as its record batch");
    }
    if (batch.row_count == 0) return;
    index_.batches.push_back({message_offset_, batch.row_count, message.body.size_bytes});
    index_.row_count += batch.row_count;
    require(index_.row_count <= kMaxArrowRows, "its number of rows is out of range");
  }

  void add_dictionary(const Message& message, bool may_replace) {
    const wire::DictionaryBatch* batch = message.metadata->header_as_DictionaryBatch();
    require(batch != nullptr, "a dictionary is missing");
    std::vector<DictionaryEntry>& entries = index_.dictionaries[batch->id()];
    if (entries.empty() || !batch->is_delta()) {
      require(entries.empty() || may_replace, "a dictionary is replaced, which only a stream may do");
      entries.push_back({index_.batches.size()});
    }
    entries.back().offsets.push_back(message_offset_);
  }

  PrefetchedFile file_;
  const SourceContext& context_;
  Index index_;
  std::uint64_t message_offset_ = 0;
  std::uint64_t listed_bytes_ = 0;
};

}  // namespace

const DictionaryEntry* Index::dictionary_for(std::int64_t id, std::size_t batch) const {
  const auto found = dictionaries.find(id);
  if (found == dictionaries.end()) return nullptr;
  const auto later = std::ranges::upper_bound(found->second, batch, {}, &DictionaryEntry::first_batch);
  return later == found->second.begin() ? nullptr : &*(later - 1);
}

Index read_index(const File& file, const SourceContext& context) { return IndexReader(file, context).read(); }

}  // namespace tiercel::ipc
