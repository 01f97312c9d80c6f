#include "formats/arrow/ipc/ipc_encoding.h"

#include "formats/arrow/ipc/ipc_compression.h"
#include "types/vector_ops.h"

namespace tiercel::ipc {
namespace {

constexpr std::size_t kMaxWrittenEntries = 1 << 24;

std::size_t padding_after(std::size_t size) { return (kAlignment - size % kAlignment) % kAlignment; }

std::vector<ArrowFormat> formats_of(std::span<const ArrowField> fields) {
  std::vector<ArrowFormat> formats;
  for (const ArrowField& field : fields) formats.push_back(field.codes.value_or(field.values));
  return formats;
}

// A result spells a UUID as text. In a file it keeps its type, and so is exported as a number with its bytes.
Schema exported_schema(std::span<const ArrowFormat> formats) {
  Schema schema;
  for (const ArrowFormat& format : formats) {
    schema.push_back({"", format.type == TypeId::kUuid ? Type(TypeId::kHugeInt) : format.type});
  }
  return schema;
}

Vector uuid_bytes(Vector uuids, std::size_t row_count, Arena& arena) {
  uuids = to_lane(uuids, row_count, Lane::kInt128, arena);
  auto* bytes = arena.allocate<Int128>(row_count);
  for (std::size_t row = 0; row < row_count; ++row) {
    const auto bits = static_cast<UInt128>(uuids.values<Int128>()[row] ^ kInt128Min);
    bytes[row] = static_cast<Int128>(UInt128{__builtin_bswap64(static_cast<std::uint64_t>(bits))} << 64 |
                                     __builtin_bswap64(static_cast<std::uint64_t>(bits >> 64)));
  }
  return flat_vector(bytes, uuids.validity);
}

// A HUGEINT is stored as a decimal, and may have a digit more.
void check_digits(const Type& decimal, Vector numbers, std::size_t row_count, Arena& arena) {
  if (numbers.value_lane() != Lane::kInt128) return;
  const IntegerRange found = measure_range(flatten(numbers, row_count, arena), row_count);
  if (found.empty() || decimal.range().contains(found)) return;
  throw Error(ErrorCode::kOutOfRange, "an integer of 39 digits does not fit an Arrow decimal")
      .hint("cast it to VARCHAR");
}

// What lies under a NULL is left over from other values, and must not reach the file.
void erase_under_nulls(const ArrowFormat& format, const ArrowArray& array) {
  if (array.null_count == 0 || format.layout == ArrowLayout::kOffsets) return;
  const auto* validity = static_cast<const std::uint64_t*>(array.buffers[0]);
  void* values = const_cast<void*>(array.buffers[1]);
  const auto row_count = static_cast<std::size_t>(array.length);
  if (format.layout == ArrowLayout::kBits)
    return intersect_mask(static_cast<std::uint64_t*>(values), validity, row_count);
  for (std::size_t first = 0; first < row_count; first += 64) {
    const std::uint64_t nulls = ~validity[first / 64];
    for_each_set_bit(&nulls, std::min<std::size_t>(64, row_count - first), [&](std::size_t row) {
      std::memset(static_cast<char*>(values) + (first + row) * format.width, 0, format.width);
    });
  }
}

void list_buffers(const ArrowFormat& format, const ArrowArray& array, std::vector<std::string_view>& buffers) {
  if (format.layout == ArrowLayout::kNull) return;
  erase_under_nulls(format, array);
  const auto row_count = static_cast<std::size_t>(array.length);
  const auto add = [&](int buffer, std::size_t size) {
    buffers.emplace_back(static_cast<const char*>(array.buffers[buffer]), size);
  };
  add(0, array.null_count == 0 ? 0 : (row_count + 7) / 8);
  add(1, format.values_bytes(row_count));
  if (format.layout == ArrowLayout::kOffsets) {
    add(2, static_cast<std::size_t>(static_cast<const std::int32_t*>(array.buffers[1])[row_count]));
  }
}

std::vector<wire::Extent> append_buffers(std::span<const std::string_view> buffers, std::optional<wire::Codec> codec,
                                         PieceBytes& body) {
  const std::size_t start = body.size();
  std::size_t most_bytes = 0;
  for (const std::string_view buffer : buffers) most_bytes += buffer.size() + kAlignment;
  if (!codec) body.room(most_bytes);
  std::vector<wire::Extent> extents;
  for (const std::string_view buffer : buffers) {
    const std::size_t offset = body.size();
    if (codec && !buffer.empty()) {
      append_compressed(*codec, buffer, body);
    } else {
      body.append(buffer);
    }
    const std::size_t size = body.size() - offset;
    extents.emplace_back(offset - start, size);
    body.append(std::string(padding_after(size), '\0'));
  }
  return extents;
}

}  // namespace

std::vector<ArrowField> stored_fields(const Schema& schema) {
  ArrowOwner<ArrowSchema> exported;
  export_arrow_schema(schema, *exported.get());
  std::vector<ArrowField> fields;
  for (const Field& field : schema) {
    if (field.type.id() == TypeId::kEnum) {
      fields.push_back({field.name, parse_arrow_format("u", ""), parse_arrow_format("i", "")});
      continue;
    }
    const ArrowSchema& child = *exported->children[fields.size()];
    fields.push_back({field.name, in_arrow_column(field.name, [&] {
                        if (field.type == TypeId::kUuid) return parse_arrow_format("w:16", kArrowUuidExtension);
                        const ArrowFormat format = parse_arrow_format(child);
                        // The stored type must have the column's very values.
                        const bool is_same =
                            format.type == field.type || field.type == TypeId::kHugeInt || field.type == TypeId::kJson;
                        if (!is_same) {
                          throw Error(ErrorCode::kUnsupported, "writing {} is not supported", field.type.name())
                              .hint("cast it to VARCHAR");
                        }
                        return format;
                      })});
  }
  return fields;
}

std::string frame_message(flatbuffers::FlatBufferBuilder& builder, wire::Header type, flatbuffers::Offset<void> header,
                          std::size_t body_bytes) {
  builder.Finish(wire::CreateMessage(builder, wire::Version::V5, type, header, static_cast<std::int64_t>(body_bytes)));
  const std::size_t padding = padding_after(builder.GetSize());
  const std::int32_t prefix[] = {kContinuation, static_cast<std::int32_t>(builder.GetSize() + padding)};
  std::string message(reinterpret_cast<const char*>(prefix), sizeof(prefix));
  message.append(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());
  return message.append(padding, '\0');
}

// The arrays never leave finish(), so they need not keep the pool alive.
MessageEncoder::MessageEncoder(std::span<const ArrowField> fields, std::optional<wire::Codec> codec, MemoryPool& memory)
    : formats_(formats_of(fields)),
      codec_(codec),
      builder_(exported_schema(formats_), std::shared_ptr<MemoryPool>(std::shared_ptr<void>(), &memory)),
      scratch_(memory) {}

void MessageEncoder::append(const Batch& batch) {
  scratch_.reset();
  Batch exported = batch;
  for (std::size_t i = 0; i < formats_.size(); ++i) {
    const Type& type = formats_[i].type;
    if (type == TypeId::kUuid) exported.columns[i] = uuid_bytes(batch.columns[i], batch.row_count, scratch_);
    if (type == Type::decimal(kMaxDecimalPrecision, 0)) check_digits(type, batch.columns[i], batch.row_count, scratch_);
  }
  builder_.append(exported);
}

std::string MessageEncoder::finish(PieceBytes& body, std::optional<std::int64_t> dictionary_id) {
  ArrowOwner<ArrowArray> rows;
  builder_.finish(*rows.get());
  std::vector<wire::Node> nodes;
  std::vector<std::string_view> buffers;
  for (const ArrowFormat& format : formats_) {
    const ArrowArray& array = *rows->children[nodes.size()];
    nodes.emplace_back(array.length, array.null_count);
    list_buffers(format, array, buffers);
  }
  const std::size_t start = body.size();
  const std::vector<wire::Extent> extents = append_buffers(buffers, codec_, body);
  flatbuffers::FlatBufferBuilder builder;
  const auto compression = codec_ ? wire::CreateCompression(builder, *codec_) : 0;
  const auto batch = wire::CreateRecordBatchDirect(builder, rows->length, &nodes, &extents, compression);
  if (!dictionary_id) return frame_message(builder, wire::Header::RecordBatch, batch.Union(), body.size() - start);
  return frame_message(builder, wire::Header::DictionaryBatch,
                       wire::CreateDictionaryBatch(builder, *dictionary_id, batch).Union(), body.size() - start);
}

std::int32_t StringCodes::code_of(std::string_view string) {
  if (const auto found = codes_.find(string); found != codes_.end()) return found->second;
  if (strings_.size() == kMaxWrittenEntries) {
    throw Error(ErrorCode::kLimitExceeded, "a dictionary of an Arrow file has more than {} entries", kMaxWrittenEntries)
        .hint("leave the column out of DICTIONARY");
  }
  char* bytes = text_.allocate_text(string.size());
  string.copy(bytes, string.size());
  const auto code = static_cast<std::int32_t>(strings_.size());
  codes_.emplace(strings_.emplace_back(bytes, string.size()), code);
  return code;
}

StringCodes::StringCodes(const Type& type, MemoryPool& memory) : text_(memory), is_enum_(type.id() == TypeId::kEnum) {
  if (!is_enum_) return;
  for (const std::string& label : type.labels()) code_of(label);
}

Vector StringCodes::encode(Vector strings, std::size_t row_count, Arena& arena) {
  if (is_enum_) return strings;
  strings = flatten(strings, row_count, arena);
  auto* codes = arena.allocate<std::int32_t>(row_count);
  for (std::size_t row = 0; row < row_count; ++row) {
    codes[row] = strings.is_valid(row) ? code_of(strings.values<StringRef>()[row].view()) : 0;
  }
  return flat_vector(codes, strings.validity);
}

void StringCodes::for_each_batch(FunctionRef<void(const Batch&)> visit) const {
  const Buffer buffer = text_.pool().allocate(kBatchRows * sizeof(StringRef));
  for (std::size_t first = 0; first < strings_.size(); first += kBatchRows) {
    const std::size_t count = std::min(kBatchRows, strings_.size() - first);
    for (std::size_t i = 0; i < count; ++i) buffer.as<StringRef>()[i] = StringRef(strings_[first + i]);
    visit({{flat_vector(buffer.as<StringRef>())}, count});
  }
}

}  // namespace tiercel::ipc
