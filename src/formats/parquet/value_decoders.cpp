#include "formats/parquet/value_decoders.h"

#include "common/error.h"
#include "formats/parquet/decoding_kernels.h"
#include "formats/parquet/integer_decoders.h"
#include "types/text.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

constexpr const char* kTooFewValues = "a page has fewer values than it declares";
constexpr const char* kNotUtf8 = "text is not valid UTF-8";

Vector checked_strings(const ColumnType& column, const StringRef* strings, std::size_t count) {
  if (column.type == TypeId::kVarchar) {
    for (std::size_t i = 0; i < count; ++i) require(is_valid_utf8(strings[i].view()), kNotUtf8);
  }
  return flat_vector(strings);
}

Vector fixed_length_strings(const char* bytes, std::size_t count, std::size_t width, Arena& arena) {
  auto* strings = arena.allocate<StringRef>(count);
  for (std::size_t i = 0; i < count; ++i) strings[i] = StringRef::from_padded(bytes + i * width, width);
  return flat_vector(strings);
}

class PlainBooleans final : public ValueDecoder {
 public:
  explicit PlainBooleans(std::string_view bytes) : bytes_(bytes) {}

  Vector read(std::size_t count, Arena& arena) override {
    require(position_ + count <= bytes_.size() * 8, kTooFewValues);
    auto* values = arena.allocate<std::int32_t>(count);
    unpack_bits(bytes_.data(), std::exchange(position_, position_ + count), count, 1, values);
    return flat_vector(values);
  }

 private:
  std::string_view bytes_;
  std::size_t position_ = 0;
};

class PlainFixedWidth final : public ValueDecoder {
 public:
  PlainFixedWidth(const ColumnType& column, std::string_view bytes) : column_(column), cursor_(bytes) {}

  Vector read(std::size_t count, Arena& arena) override {
    const std::string_view bytes = cursor_.take(count * column_.value_bytes);
    const Lane lane = physical_lane(column_.physical);
    if (lane == Lane::kString) return fixed_length_strings(bytes.data(), count, column_.value_bytes, arena);
    char* aligned = arena.allocate<char>(bytes.size());
    bytes.copy(aligned, bytes.size());
    return {.data = aligned, .lane = lane};
  }

 private:
  const ColumnType& column_;
  ByteCursor cursor_;
};

class PlainByteArrays final : public ValueDecoder {
 public:
  PlainByteArrays(const ColumnType& column, std::string_view bytes) : column_(column), cursor_(bytes) {}

  Vector read(std::size_t count, Arena& arena) override {
    require(count <= cursor_.rest().size() / 4, kTooFewValues);
    auto* strings = arena.allocate<StringRef>(count);
    ByteCursor cursor = cursor_;
    std::size_t size_bits = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view bytes = cursor.take_prefixed();
      strings[i] = StringRef::from_padded(bytes.data(), bytes.size());
      size_bits |= bytes.size();
    }
    const std::string_view consumed = cursor_.take(cursor_.rest().size() - cursor.rest().size());
    // Sizes below 128 read as ASCII between the strings, so one pass checks them all.
    if (size_bits < 128 && column_.type == TypeId::kVarchar && is_valid_utf8(consumed)) return flat_vector(strings);
    return checked_strings(column_, strings, count);
  }

 private:
  const ColumnType& column_;
  ByteCursor cursor_;
};

class RunBooleans final : public ValueDecoder {
 public:
  explicit RunBooleans(std::string_view bytes) : runs_(ByteCursor(bytes).take_prefixed(), 1) {}

  Vector read(std::size_t count, Arena& arena) override {
    auto* values = arena.allocate<std::int32_t>(count);
    runs_.read(count, values);
    return flat_vector(values);
  }

 private:
  RunDecoder runs_;
};

class DictionaryCodes final : public ValueDecoder {
 public:
  DictionaryCodes(std::string_view bytes, const Dictionary* dictionary) : dictionary_(dictionary) {
    require(dictionary != nullptr, "a page refers to a dictionary that is missing or empty");
    ByteCursor cursor(bytes);
    const unsigned width = cursor.take<std::uint8_t>();
    runs_ = RunDecoder(cursor.rest(), width);
  }

  Vector read(std::size_t count, Arena& arena) override {
    auto* codes = arena.allocate<std::int32_t>(count);
    runs_.read(count, codes);
    const IntegerRange entries{0, static_cast<Int128>(dictionary_->size) - 1};
    require(entries.contains(measure_range(flat_vector(codes), count)), "a code lies outside its dictionary");
    Vector vector = to_lane(flat_vector(codes), count, dictionary_->code_lane(), arena);
    vector.form = VectorForm::kDictionary;
    vector.dictionary = dictionary_;
    return vector;
  }

 private:
  const Dictionary* dictionary_;
  RunDecoder runs_;
};

template <typename T>
class DeltaIntegers final : public ValueDecoder {
 public:
  explicit DeltaIntegers(std::string_view bytes) : deltas_(bytes) {}

  Vector read(std::size_t count, Arena& arena) override {
    T* values = arena.allocate<T>(count);
    deltas_.read(count, values);
    return flat_vector(values);
  }

 private:
  DeltaDecoder deltas_;
};

// All the lengths, and then all the bytes.
class LengthsThenBytes {
 public:
  explicit LengthsThenBytes(std::string_view bytes) : lengths_(bytes), bytes_(lengths_.bytes_after()) {}

  StringRef* read(std::size_t count, Arena& arena) {
    auto* lengths = arena.allocate<std::int32_t>(count);
    lengths_.read(count, lengths);
    auto* strings = arena.allocate<StringRef>(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view bytes = bytes_.take(static_cast<std::uint32_t>(lengths[i]));
      strings[i] = StringRef::from_padded(bytes.data(), bytes.size());
    }
    return strings;
  }

 private:
  DeltaDecoder lengths_;
  ByteCursor bytes_;
};

class DeltaLengthByteArrays final : public ValueDecoder {
 public:
  DeltaLengthByteArrays(const ColumnType& column, std::string_view bytes) : column_(column), strings_(bytes) {}

  Vector read(std::size_t count, Arena& arena) override {
    return checked_strings(column_, strings_.read(count, arena), count);
  }

 private:
  const ColumnType& column_;
  LengthsThenBytes strings_;
};

// Each value is a prefix of the one before, and a suffix of its own.
class DeltaByteArrays final : public ValueDecoder {
 public:
  DeltaByteArrays(const ColumnType& column, std::string_view bytes)
      : column_(column), prefix_lengths_(bytes), suffixes_(prefix_lengths_.bytes_after()) {}

  Vector read(std::size_t count, Arena& arena) override {
    auto* prefix_lengths = arena.allocate<std::int32_t>(count);
    prefix_lengths_.read(count, prefix_lengths);
    StringRef* strings = suffixes_.read(count, arena);
    for (std::size_t i = 0; i < count; ++i) {
      const auto prefix_length = static_cast<std::uint32_t>(prefix_lengths[i]);
      require(prefix_length <= previous_.size(), "a prefix is longer than the value before it");
      previous_.resize(prefix_length);
      previous_.append(strings[i].view());
      require(column_.value_bytes == 0 || previous_.size() == column_.value_bytes, "a value has the wrong length");
      strings[i] = copy_string(previous_, arena);
    }
    return checked_strings(column_, strings, count);
  }

 private:
  const ColumnType& column_;
  DeltaDecoder prefix_lengths_;
  LengthsThenBytes suffixes_;
  std::string previous_;
};

class ByteStreams final : public ValueDecoder {
 public:
  ByteStreams(const ColumnType& column, std::string_view bytes)
      : column_(column), stride_(bytes.size() / column.value_bytes), first_stream_(bytes.substr(0, stride_)) {
    require(bytes.size() % column.value_bytes == 0, "byte streams differ in length");
  }

  Vector read(std::size_t count, Arena& arena) override {
    const char* streams = first_stream_.take(count).data();
    char* joined = arena.allocate<char>(count * column_.value_bytes);
    join_byte_streams(streams, stride_, count, column_.value_bytes, joined);
    const Lane lane = physical_lane(column_.physical);
    if (lane == Lane::kString) return fixed_length_strings(joined, count, column_.value_bytes, arena);
    return {.data = joined, .lane = lane};
  }

 private:
  const ColumnType& column_;
  std::size_t stride_;
  ByteCursor first_stream_;
};

}  // namespace

std::unique_ptr<ValueDecoder> make_value_decoder(const ColumnType& column, Encoding encoding, std::string_view bytes,
                                                 const Dictionary* dictionary) {
  const PhysicalType type = column.physical;
  switch (encoding) {
    case Encoding::kPlain:
      if (type == PhysicalType::kBoolean) return std::make_unique<PlainBooleans>(bytes);
      if (type == PhysicalType::kByteArray) return std::make_unique<PlainByteArrays>(column, bytes);
      return std::make_unique<PlainFixedWidth>(column, bytes);
    case Encoding::kPlainDictionary:
    case Encoding::kRleDictionary:
      return std::make_unique<DictionaryCodes>(bytes, dictionary);
    case Encoding::kRle:
      if (type == PhysicalType::kBoolean) return std::make_unique<RunBooleans>(bytes);
      break;
    case Encoding::kDeltaBinaryPacked:
      if (type == PhysicalType::kInt32) return std::make_unique<DeltaIntegers<std::int32_t>>(bytes);
      if (type == PhysicalType::kInt64) return std::make_unique<DeltaIntegers<std::int64_t>>(bytes);
      break;
    case Encoding::kDeltaLengthByteArray:
      if (type == PhysicalType::kByteArray) return std::make_unique<DeltaLengthByteArrays>(column, bytes);
      break;
    case Encoding::kDeltaByteArray:
      if (type >= PhysicalType::kByteArray) return std::make_unique<DeltaByteArrays>(column, bytes);
      break;
    case Encoding::kByteStreamSplit:
      if (column.value_bytes != 0) return std::make_unique<ByteStreams>(column, bytes);
      break;
    default:
      throw Error(ErrorCode::kUnsupported, "encoding {} is not supported", static_cast<int>(encoding));
  }
  throw_damaged("a page's encoding does not suit its type");
}

}  // namespace tiercel::parquet
