#include "formats/arrow/ipc/ipc_writer.h"

#include <map>

#include "common/ascii.h"
#include "formats/arrow/ipc/ipc_encoding.h"
#include "formats/option_values.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace ipc {
namespace {

constexpr std::size_t kDefaultBatchRows = 32 * kBatchRows;

struct WriterSettings {
  Schema schema;
  std::vector<ArrowField> fields;
  std::optional<wire::Codec> codec;
  bool is_stream = false;
  std::size_t batch_rows = kDefaultBatchRows;
  MemoryPool& memory;

  // A file has one dictionary for a column, so its batches are coded in order. A stream replaces it for each batch.
  // An ENUM's is known from the start.
  bool codes_in_order() const {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].codes && schema[i].type.id() != TypeId::kEnum) return !is_stream;
    }
    return false;
  }
};

struct EncodedMessage {
  std::string metadata;
  PieceBytes body;

  std::string bytes() const { return metadata + std::string(body.view()); }
};

// Encodes record batches, and keeps the dictionaries that their codes refer to.
class BatchEncoder {
 public:
  explicit BatchEncoder(const WriterSettings& settings)
      : settings_(settings), rows_(settings.fields, settings.codec, settings.memory), scratch_(settings.memory) {
    clear_dictionaries();
  }

  std::string encode(std::span<const Batch> batches, PieceBytes& body) {
    for (Batch batch : batches) {
      scratch_.reset();
      for (auto& [column, codes] : dictionaries_) {
        batch.columns[column] = codes.encode(batch.columns[column], batch.row_count, scratch_);
      }
      rows_.append(batch);
    }
    return rows_.finish(body);
  }

  std::vector<EncodedMessage> take_dictionaries() {
    std::vector<EncodedMessage> messages;
    for (const auto& [column, codes] : dictionaries_) {
      const ArrowField field{"", settings_.fields[column].values};
      MessageEncoder entries({&field, 1}, settings_.codec, settings_.memory);
      codes.for_each_batch([&](const Batch& batch) { entries.append(batch); });
      EncodedMessage& message = messages.emplace_back(EncodedMessage{"", PieceBytes(settings_.memory)});
      message.metadata = entries.finish(message.body, column);
    }
    clear_dictionaries();
    return messages;
  }

 private:
  void clear_dictionaries() {
    dictionaries_.clear();
    for (std::size_t i = 0; i < settings_.fields.size(); ++i) {
      if (settings_.fields[i].codes) dictionaries_.try_emplace(i, settings_.schema[i].type, settings_.memory);
    }
  }

  const WriterSettings& settings_;
  MessageEncoder rows_;
  std::map<std::size_t, StringCodes> dictionaries_;  // By column.
  Arena scratch_;
};

// Its bytes are the body of a record batch.
struct Piece final : FilePiece {
  explicit Piece(MemoryPool& memory) : FilePiece(memory), arena(memory) {}

  std::string messages;  // That go before the body.
  Arena arena;
  std::vector<Batch> uncoded;  // Instead of both, if the frame has to encode them.
};

class Encoder final : public PieceEncoder {
 public:
  explicit Encoder(const WriterSettings& settings) : settings_(settings), encoder_(settings) {}

  std::unique_ptr<FilePiece> encode(std::span<const Batch> batches) override {
    auto piece = std::make_unique<Piece>(settings_.memory);
    if (settings_.codes_in_order()) {
      for (const Batch& batch : batches) piece->uncoded.push_back(copy_batch(batch, piece->arena));
      return piece;
    }
    const std::string metadata = encoder_.encode(batches, piece->bytes);
    if (settings_.is_stream) {
      for (const EncodedMessage& dictionary : encoder_.take_dictionaries()) piece->messages += dictionary.bytes();
    }
    piece->messages += metadata;
    return piece;
  }

 private:
  const WriterSettings& settings_;
  BatchEncoder encoder_;
};

class Frame final : public FileFrame {
 public:
  explicit Frame(const WriterSettings& settings) : settings_(settings) {
    if (settings.codes_in_order()) encoder_.emplace(settings);
  }

  std::string begin() override {
    std::string head(settings_.is_stream ? "" : kFileMagic);
    head.resize(settings_.is_stream ? 0 : kAlignment);
    flatbuffers::FlatBufferBuilder builder;
    return head + frame_message(builder, wire::Header::Schema, build_schema(settings_.fields, builder).Union(), 0);
  }

  std::string add(FilePiece& file_piece, std::uint64_t offset) override {
    auto& piece = static_cast<Piece&>(file_piece);
    if (!encoder_) {
      if (!settings_.is_stream) batches_.emplace_back(offset, piece.messages.size(), piece.bytes.size());
      return std::move(piece.messages);
    }
    EncodedMessage message{"", PieceBytes(settings_.memory)};
    message.metadata = encoder_->encode(piece.uncoded, message.body);
    batches_.emplace_back(offset, message.metadata.size(), message.body.size());
    return message.bytes();
  }

  std::string finish(std::uint64_t offset) override {
    std::string tail;
    std::vector<wire::Block> dictionaries;
    if (!encoder_ && !settings_.is_stream) encoder_.emplace(settings_);
    for (const EncodedMessage& message : encoder_ ? encoder_->take_dictionaries() : std::vector<EncodedMessage>()) {
      dictionaries.emplace_back(offset + tail.size(), message.metadata.size(), message.body.size());
      tail += message.bytes();
    }
    append_int32(kContinuation, tail);
    append_int32(0, tail);
    if (settings_.is_stream) return tail;
    flatbuffers::FlatBufferBuilder builder;
    const auto schema = build_schema(settings_.fields, builder);
    builder.Finish(wire::CreateFooterDirect(builder, wire::Version::V5, schema, &dictionaries, &batches_));
    tail.append(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());
    append_int32(static_cast<std::int32_t>(builder.GetSize()), tail);
    return tail.append(kFileMagic);
  }

 private:
  static void append_int32(std::int32_t value, std::string& out) {
    out.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }

  const WriterSettings& settings_;
  std::optional<BatchEncoder> encoder_;
  std::vector<wire::Block> batches_;
};

class Writer final : public FileWriter {
 public:
  explicit Writer(WriterSettings settings) : settings_(std::move(settings)) {}

  std::size_t piece_rows() const override { return settings_.batch_rows; }
  std::unique_ptr<PieceEncoder> make_encoder() const override { return std::make_unique<Encoder>(settings_); }
  std::unique_ptr<FileFrame> make_frame() const override { return std::make_unique<Frame>(settings_); }

 private:
  WriterSettings settings_;
};

void choose_dictionaries(const NamedArgument& option, std::vector<ArrowField>& fields) {
  const bool is_list = option.value.type().id() == TypeId::kList && !option.value.is_null();
  for (const Value& name : is_list ? option.value.elements() : std::vector{option.value}) {
    bool is_found = false;
    for (ArrowField& field : fields) {
      const bool is_named = name.to_string() == "*" || equal_ignoring_case(field.name, name.to_string());
      if (!is_named || !field.values.type.is_string()) continue;
      field.codes = parse_arrow_format("i", "");
      is_found = true;
    }
    if (!is_found && name.to_string() != "*") throw_bad_option(option, "* or the names of text columns");
  }
}

void apply_option(const NamedArgument& option, WriterSettings& settings) {
  if (option.name == "compression" || option.name == "codec") {
    const std::size_t choice = option_choice(option, {"lz4", "zstd", "none", "uncompressed"});
    settings.codec = choice < 2 ? std::optional(static_cast<wire::Codec>(choice)) : std::nullopt;
  } else if (option.name == "stream") {
    settings.is_stream = option_boolean(option);
  } else if (option.name == "row_group_size") {
    settings.batch_rows = static_cast<std::size_t>(option_integer(option, 1));
  } else if (option.name == "dictionary") {
    choose_dictionaries(option, settings.fields);
  } else {
    throw Error(ErrorCode::kUnsupported, "writing Arrow does not support the option {}", option.name)
        .hint("it takes compression, stream, row_group_size and dictionary");
  }
}

}  // namespace
}  // namespace ipc

std::unique_ptr<FileWriter> make_arrow_writer(const Schema& schema, const std::vector<NamedArgument>& options,
                                              std::string_view extension, MemoryPool& memory) {
  ipc::WriterSettings settings{
      .schema = schema, .fields = ipc::stored_fields(schema), .is_stream = extension == "arrows", .memory = memory};
  for (const NamedArgument& option : options) ipc::apply_option(option, settings);
  return std::make_unique<ipc::Writer>(std::move(settings));
}

std::unique_ptr<FileWriter> make_arrow_stream_writer(const Schema& schema, const std::vector<NamedArgument>& options,
                                                     std::string_view /*extension*/, MemoryPool& memory) {
  return make_arrow_writer(schema, options, "arrows", memory);
}

}  // namespace tiercel
