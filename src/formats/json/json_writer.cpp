#include "formats/json/json_writer.h"

#include "formats/json/json_spelling.h"
#include "formats/option_values.h"
#include "formats/source_support.h"

namespace tiercel {
namespace json {
namespace {

constexpr std::string_view kElementSeparator = ",\n\t";
constexpr std::size_t kShortBytes = 32;

// Both sides have SIMD padding.
char* copy_padded(std::string_view text, char* out) {
  if (text.size() <= kShortBytes) {
    std::memcpy(out, text.data(), kShortBytes);
  } else {
    std::memcpy(out, text.data(), text.size());
  }
  return out + text.size();
}

struct WriterSettings {
  Schema schema;
  MemoryPool& memory;
  bool is_array = false;
  TimeFormats times;
};

class Encoder final : public PieceEncoder {
 public:
  explicit Encoder(const WriterSettings& settings)
      : settings_(settings), kept_(settings.memory), scratch_(settings.memory) {
    for (const Field& field : settings.schema)
      keys_.push_back(keep((keys_.empty() ? "{" : ",") + quoted(field.name) + ":"));
    row_end_ = keep(fmt::format("}}{}", settings.is_array ? kElementSeparator : "\n"));
  }

  std::unique_ptr<FilePiece> encode(std::span<const Batch> batches) override {
    auto piece = std::make_unique<FilePiece>(settings_.memory);
    PieceBytes& bytes = piece->bytes;
    for (const Batch& batch : batches) append(batch, bytes);
    // Only the frame knows whether another piece follows.
    if (settings_.is_array) bytes.end_at(bytes.data() + bytes.size() - kElementSeparator.size());
    return piece;
  }

 private:
  std::string_view keep(std::string_view text) {
    char* kept = kept_.allocate_text(text.size());
    return {kept, text.copy(kept, text.size())};
  }

  void append(const Batch& batch, PieceBytes& bytes) {
    scratch_.reset();
    auto* columns = scratch_.allocate<const std::string_view*>(keys_.size());
    std::size_t size = row_end_.size() * batch.row_count;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      columns[i] = spell_values(settings_.schema[i].type, settings_.times, batch.columns[i], batch.row_count, scratch_);
      for (const std::string_view text : std::span(columns[i], batch.row_count)) size += keys_[i].size() + text.size();
    }
    char* out = bytes.room(size);
    for (std::size_t row = 0; row < batch.row_count; ++row) {
      for (std::size_t i = 0; i < keys_.size(); ++i) out = copy_padded(columns[i][row], copy_padded(keys_[i], out));
      out = copy_padded(row_end_, out);
    }
    bytes.end_at(out);
  }

  const WriterSettings& settings_;
  Arena kept_;
  Arena scratch_;
  std::vector<std::string_view> keys_;  // Each with the punctuation around it.
  std::string_view row_end_;
};

class Frame final : public FileFrame {
 public:
  explicit Frame(bool is_array) : is_array_(is_array) {}

  std::string begin() override { return is_array_ ? "[\n\t" : ""; }
  std::string add(FilePiece& /*piece*/, std::uint64_t /*offset*/) override {
    return std::string(std::exchange(has_rows_, true) && is_array_ ? kElementSeparator : "");
  }
  std::string finish(std::uint64_t /*offset*/) override { return is_array_ ? "\n]\n" : ""; }

 private:
  bool is_array_;
  bool has_rows_ = false;
};

class Writer final : public FileWriter {
 public:
  explicit Writer(WriterSettings settings) : settings_(std::move(settings)) {}

  std::unique_ptr<PieceEncoder> make_encoder() const override { return std::make_unique<Encoder>(settings_); }
  std::unique_ptr<FileFrame> make_frame() const override { return std::make_unique<Frame>(settings_.is_array); }

 private:
  WriterSettings settings_;
};

}  // namespace
}  // namespace json

std::unique_ptr<FileWriter> make_json_writer(const Schema& schema, const std::vector<NamedArgument>& options,
                                             std::string_view /*extension*/, MemoryPool& memory) {
  json::WriterSettings settings{schema, memory};
  make_names_unique(settings.schema);
  for (const Field& field : schema) {
    if (!field.type.is_nested()) continue;
    throw Error(ErrorCode::kUnsupported, "writing column \"{}\", a {}, as JSON is not supported", field.name,
                field.type.name());
  }
  for (const NamedArgument& option : options) {
    if (option.name == "array") {
      settings.is_array = option_boolean(option);
    } else if (!settings.times.apply(option)) {
      throw Error(ErrorCode::kUnsupported, "writing JSON does not support the option {}", option.name)
          .hint("it takes array, dateformat, timestampformat and compression");
    }
  }
  return std::make_unique<json::Writer>(std::move(settings));
}

}  // namespace tiercel
