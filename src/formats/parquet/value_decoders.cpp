#include "formats/parquet/value_decoders.h"

#include <algorithm>

#include "common/error.h"
#include "formats/parquet/decoding_kernels.h"
#include "formats/parquet/integer_decoders.h"
#include "formats/parquet/value_conversion.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

template <typename T>
Vector read_runs(RunDecoder& runs, std::size_t count, Arena& arena) {
  T* values = arena.allocate<T>(count);
  runs.read(count, values);
  return flat_vector(values);
}

class PlainBooleans final : public ValueDecoder {
 public:
  explicit PlainBooleans(std::string_view bytes) : bytes_(bytes) {}

  Vector read(std::size_t count, Arena& arena) override {
    require(position_ + count <= bytes_.size() * 8, kTooFewValues);
    auto* values = arena.allocate<std::int8_t>(count);
    unpack_bits(bytes_.data(), std::exchange(position_, position_ + count), count, 1, values);
    return flat_vector(values);
  }

 private:
  std::string_view bytes_;
  std::size_t position_ = 0;
};

class RunBooleans final : public ValueDecoder {
 public:
  explicit RunBooleans(std::string_view bytes) : runs_(ByteCursor(bytes).take_prefixed(), 1) {}

  Vector read(std::size_t count, Arena& arena) override { return read_runs<std::int8_t>(runs_, count, arena); }

 private:
  RunDecoder runs_;
};

class DictionaryCodes final : public ValueDecoder {
 public:
  DictionaryCodes(std::string_view bytes, const Dictionary& dictionary) : dictionary_(dictionary) {
    ByteCursor cursor(bytes);
    const unsigned width = cursor.take<std::uint8_t>();
    runs_ = RunDecoder(cursor.rest(), width);
    lane_ = std::max(dictionary.code_lane(), width <= 8 ? Lane::kInt8 : width <= 16 ? Lane::kInt16 : Lane::kInt32);
  }

  Vector read(std::size_t count, Arena& arena) override {
    Vector codes = lane_ == Lane::kInt8    ? read_runs<std::int8_t>(runs_, count, arena)
                   : lane_ == Lane::kInt16 ? read_runs<std::int16_t>(runs_, count, arena)
                                           : read_runs<std::int32_t>(runs_, count, arena);
    const IntegerRange entries{0, static_cast<Int128>(dictionary_.size) - 1};
    require(entries.contains(measure_range(codes, count)), "a code lies outside its dictionary");
    codes = to_lane(codes, count, dictionary_.code_lane(), arena);
    codes.form = VectorForm::kDictionary;
    codes.dictionary = &dictionary_;
    return codes;
  }

 private:
  const Dictionary& dictionary_;
  RunDecoder runs_;
  Lane lane_;
};

template <typename T>
class DeltaIntegers final : public ValueDecoder {
 public:
  DeltaIntegers(const ColumnType& column, std::string_view bytes) : column_(column), deltas_(bytes) {}

  Vector read(std::size_t count, Arena& arena) override {
    const Buffer values = arena.pool().allocate(count * sizeof(T));
    deltas_.read(count, values.as<T>());
    return from_fixed_width(column_, values.as<char>(), count, arena);
  }

 private:
  const ColumnType& column_;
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
    return from_byte_arrays(column_, strings_.read(count, arena), count, arena);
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
    if (column_.value_bytes == 0) return from_byte_arrays(column_, strings, count, arena);
    char* packed = arena.allocate<char>(count * column_.value_bytes);
    for (std::size_t i = 0; i < count; ++i) std::ranges::copy(strings[i].view(), packed + i * column_.value_bytes);
    return from_fixed_width(column_, packed, count, arena);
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
    return from_fixed_width(column_, joined, count, arena);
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
      break;
    case Encoding::kPlainDictionary:
    case Encoding::kRleDictionary:
      return std::make_unique<DictionaryCodes>(bytes, *dictionary);
    case Encoding::kRle:
      if (type == PhysicalType::kBoolean) return std::make_unique<RunBooleans>(bytes);
      break;
    case Encoding::kDeltaBinaryPacked:
      if (type == PhysicalType::kInt32) return std::make_unique<DeltaIntegers<std::int32_t>>(column, bytes);
      if (type == PhysicalType::kInt64) return std::make_unique<DeltaIntegers<std::int64_t>>(column, bytes);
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
