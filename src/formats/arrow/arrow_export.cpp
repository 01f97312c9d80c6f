#include "formats/arrow/arrow_export.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "common/error.h"
#include "types/core/date_arithmetic.h"
#include "types/mask_bits.h"
#include "types/nested.h"
#include "types/text.h"
#include "types/vector_arrays.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// A record batch that outgrows its first rows makes room for this many at once, within this many bytes.
constexpr std::size_t kLargeBatchRows = 128 * 1024;
constexpr std::size_t kLargeBatchBytes = 8 << 20;

struct ArrowType {
  std::string format;
  Lane lane;  // Whose width the values have. Booleans are bits, and strings have offsets.
};

ArrowType arrow_type_of(const Type& type) {
  switch (type.id()) {
    case TypeId::kNull:
      return {"n", Lane::kInt8};
    case TypeId::kBoolean:
      return {"b", Lane::kInt8};
    case TypeId::kTinyInt:
      return {"c", Lane::kInt8};
    case TypeId::kSmallInt:
      return {"s", Lane::kInt16};
    case TypeId::kInteger:
      return {"i", Lane::kInt32};
    case TypeId::kBigInt:
      return {"l", Lane::kInt64};
    case TypeId::kHugeInt:
      return {"d:38,0", Lane::kInt128};
    case TypeId::kUTinyInt:
      return {"C", Lane::kInt8};
    case TypeId::kUSmallInt:
      return {"S", Lane::kInt16};
    case TypeId::kUInteger:
      return {"I", Lane::kInt32};
    case TypeId::kUBigInt:
      return {"L", Lane::kInt64};
    case TypeId::kDecimal:
      return {fmt::format("d:{},{}", type.precision(), type.scale()), Lane::kInt128};
    case TypeId::kDate:
      return {"tdD", Lane::kInt32};
    case TypeId::kTimestamp:
      return {"tsu:", Lane::kInt64};
    case TypeId::kTimestampTz:
      return {"tsu:Etc/UTC", Lane::kInt64};
    case TypeId::kTimestampS:
      return {"tss:", Lane::kInt64};
    case TypeId::kTimestampMs:
      return {"tsm:", Lane::kInt64};
    case TypeId::kTimestampNs:
      return {"tsn:", Lane::kInt64};
    case TypeId::kTime:
      return {"ttu", Lane::kInt64};
    case TypeId::kFloat:
      return {"f", Lane::kFloat32};
    case TypeId::kDouble:
      return {"g", Lane::kFloat64};
    case TypeId::kInterval:
      return {"tin", Lane::kInterval};
    case TypeId::kUuid:
    case TypeId::kVarchar:
    case TypeId::kJson:
      return {"u", Lane::kString};
    case TypeId::kBlob:
      return {"z", Lane::kString};
    case TypeId::kEnum: {
      const std::size_t count = type.labels().size();
      return arrow_type_of(count < 256 ? TypeId::kUTinyInt : count < 65'536 ? TypeId::kUSmallInt : TypeId::kUInteger);
    }
    case TypeId::kList:
      return {"+l"};
    case TypeId::kArray:
      return {fmt::format("+w:{}", type.array_size())};
    case TypeId::kMap:
      return {"+m"};
    case TypeId::kStruct:
      return {"+s"};
    case TypeId::kUnion: {
      std::string format = "+us:0";
      for (std::size_t tag = 1; tag + 1 < type.fields().size(); ++tag) format += fmt::format(",{}", tag);
      return {format, Lane::kInt8};
    }
    default:
      throw Error(ErrorCode::kUnsupported, "{} in Arrow is not supported", type.name());
  }
}

// A union's tag is no child in Arrow.
std::span<const Field> child_fields(const Type& type) {
  return std::span(type.fields()).subspan(type == TypeId::kUnion ? 1 : 0);
}

// The children of a schema or an array. Those that the consumer has not moved out are released with their parent.
template <typename Node>
class Children {
 public:
  explicit Children(std::size_t count = 0) : nodes_(count) {
    pointers_.reserve(count);
    for (Node& node : nodes_) pointers_.push_back(&node);
  }
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;
  ~Children() {
    for (Node& node : nodes_) {
      if (node.release != nullptr) node.release(&node);
    }
  }

  Node& operator[](std::size_t index) { return nodes_[index]; }
  std::int64_t count() const { return static_cast<std::int64_t>(nodes_.size()); }
  Node** pointers() { return pointers_.data(); }

 private:
  std::vector<Node> nodes_;
  std::vector<Node*> pointers_;
};

struct SchemaStorage {
  explicit SchemaStorage(std::size_t child_count) : children(child_count) {}

  Children<ArrowSchema> children;
  std::optional<Children<ArrowSchema>> dictionary;
  std::string format;
  std::string name;
};

struct ArrayStorage {
  explicit ArrayStorage(std::size_t child_count) : children(child_count) {}

  Children<ArrowArray> children;
  std::optional<Children<ArrowArray>> dictionary;
  std::shared_ptr<MemoryPool> memory;  // Declared before the buffers, so that it outlives them.
  std::array<Buffer, 3> buffers;
  std::array<const void*, 3> addresses{};
};

template <typename Storage, typename Node>
void release_node(Node* node) {
  const std::unique_ptr<Storage> storage(static_cast<Storage*>(node->private_data));
  node->release = nullptr;
}

void publish(std::unique_ptr<SchemaStorage> storage, std::int64_t flags, ArrowSchema& out) {
  out = {.format = storage->format.c_str(),
         .name = storage->name.c_str(),
         .flags = flags,
         .n_children = storage->children.count(),
         .children = storage->children.pointers(),
         .dictionary = storage->dictionary ? &(*storage->dictionary)[0] : nullptr,
         .release = release_node<SchemaStorage>};
  out.private_data = storage.release();
}

void publish(std::unique_ptr<ArrayStorage> storage, std::size_t row_count, std::size_t null_count, int buffer_count,
             ArrowArray& out) {
  std::ranges::transform(storage->buffers, storage->addresses.begin(), &Buffer::data);
  out = {.length = static_cast<std::int64_t>(row_count),
         .null_count = static_cast<std::int64_t>(null_count),
         .n_buffers = buffer_count,
         .n_children = storage->children.count(),
         .buffers = storage->addresses.data(),
         .children = storage->children.pointers(),
         .dictionary = storage->dictionary ? &(*storage->dictionary)[0] : nullptr,
         .release = release_node<ArrayStorage>};
  out.private_data = storage.release();
}

// One buffer of an array in the making. It is sized for the rows that are expected, so it seldom moves.
class GrowingBuffer {
 public:
  std::size_t size() const { return size_; }

  // Returns the start of the buffer, which has SIMD padding past `size`.
  std::byte* resize(std::size_t size, std::size_t expected_size, MemoryPool& memory) {
    if (size > buffer_.size() || buffer_.data() == nullptr) {
      move_to(memory.allocate(std::max({size, expected_size, 2 * buffer_.size()})));
    }
    size_ = size;
    return buffer_.data();
  }

  // A buffer that is mostly empty is cut to size, since the consumer may keep it for long.
  Buffer take(MemoryPool& memory) {
    if (size_ < buffer_.size() / 2 || buffer_.data() == nullptr) move_to(memory.allocate(size_));
    size_ = 0;
    return std::exchange(buffer_, {});
  }

 private:
  void move_to(Buffer other) {
    if (size_ != 0) std::memcpy(other.data(), buffer_.data(), size_);
    buffer_ = std::move(other);
  }

  Buffer buffer_;
  std::size_t size_ = 0;
};

// Where a batch goes in a record batch, and how many rows that is likely to reach.
struct Placement {
  std::size_t first_row;
  std::size_t row_count;
  std::size_t expected_row_count;

  std::size_t end_row() const { return first_row + row_count; }
};

std::size_t total_string_bytes(Vector vector, std::size_t row_count) {
  const StringRef* strings = vector.values<StringRef>();
  std::size_t bytes = 0;
  for (std::size_t row = 0; row < row_count; ++row) bytes += vector.is_valid(row) ? strings[row].size() : 0;
  return bytes;
}

Vector spell_uuids(Vector vector, std::size_t row_count, Arena& arena) {
  constexpr std::size_t kUuidBytes = 36;
  const Int128* uuids = to_lane(vector, row_count, Lane::kInt128, arena).values<Int128>();
  auto* strings = arena.allocate<StringRef>(row_count);
  char* text = arena.allocate_text(row_count * kUuidBytes);
  for (std::size_t row = 0; row < row_count; ++row, text += kUuidBytes) {
    format_integral(TypeId::kUuid, uuids[row], text);
    strings[row] = StringRef(std::string_view(text, kUuidBytes));
  }
  return flat_vector(strings, vector.validity);
}

// A map's entries and their keys are the only fields that cannot be NULL.
enum class Role : std::uint8_t { kAny, kMapEntry, kMapKey };

void export_field(std::string_view name, const Type& type, Role role, ArrowSchema& out) {
  const std::span<const Field> fields = child_fields(type);
  auto storage = std::make_unique<SchemaStorage>(fields.size());
  storage->format = arrow_type_of(type).format;
  storage->name = name;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::string child_name = type == TypeId::kMap  ? "entries"
                                   : type.has_elements() ? "l"
                                   : type.is_tuple()     ? fmt::format("element{}", i + 1)
                                                         : fields[i].name;
    const Role child_role = type == TypeId::kMap                ? Role::kMapEntry
                            : role == Role::kMapEntry && i == 0 ? Role::kMapKey
                                                                : Role::kAny;
    export_field(child_name, fields[i].type, child_role, storage->children[i]);
  }
  if (type == TypeId::kEnum) export_field("", TypeId::kVarchar, Role::kAny, storage->dictionary.emplace(1)[0]);
  publish(std::move(storage), role == Role::kAny ? ARROW_FLAG_NULLABLE : 0, out);
}

// Arrow gives a NULL array its elements too.
ListColumn pad_null_arrays(const ListColumn& arrays, std::size_t row_count, std::size_t size, const Type& element,
                           Arena& arena) {
  if (arrays.offsets[row_count] == row_count * size) return arrays;
  std::vector<VectorPiece> pieces;
  for (std::size_t row = 0; row < row_count; ++row) {
    const bool is_null = arrays.offsets[row] == arrays.offsets[row + 1];
    pieces.push_back(
        {is_null ? null_vector(element.full_lane()) : slice(arrays.elements, arrays.offsets[row], size, arena), size});
  }
  return {nullptr, concatenate(pieces, {.lane = element.full_lane()}, arena)};
}

}  // namespace

void export_arrow_schema(const Schema& schema, ArrowSchema& out) {
  auto root = std::make_unique<SchemaStorage>(schema.size());
  root->format = "+s";
  for (std::size_t i = 0; i < schema.size(); ++i)
    export_field(schema[i].name, schema[i].type, Role::kAny, root->children[i]);
  publish(std::move(root), 0, out);
}

class ArrowBatchBuilder::Column {
 public:
  Column(const Type& type, MemoryPool& memory) : type_(type), lane_(arrow_type_of(type).lane), memory_(&memory) {
    for (const Field& field : child_fields(type)) children_.emplace_back(field.type, memory);
  }

  std::size_t size_bytes() const {
    std::size_t bytes = validity_.size() + values_.size() + text_.size();
    for (const Column& child : children_) bytes += child.size_bytes();
    return bytes;
  }

  void append(Vector vector, const Placement& placement, Arena& scratch) {
    if (type_ == TypeId::kNull || placement.row_count == 0) return;
    vector = flatten(vector, placement.row_count, scratch);
    if (type_ != TypeId::kUnion) append_validity(vector.validity, placement);
    if (type_.has_elements()) return append_lists(vector, placement, scratch);
    if (type_.has_fields()) return append_fields(vector, placement, scratch);
    if (type_ == TypeId::kBoolean) {
      append_booleans(vector, placement, scratch);
    } else if (lane_ == Lane::kString) {
      append_strings(type_ == TypeId::kUuid ? spell_uuids(vector, placement.row_count, scratch) : vector, placement);
    } else {
      append_fixed_width(vector, placement);
    }
  }

  void finish(std::size_t row_count, const std::shared_ptr<MemoryPool>& memory, ArrowArray& out) {
    auto storage = std::make_unique<ArrayStorage>(children_.size());
    if (type_ == TypeId::kNull) return publish(std::move(storage), row_count, row_count, 0, out);
    storage->memory = memory;
    if (null_count_ != 0) storage->buffers[0] = validity_.take(*memory_);
    if (type_.is_nested()) return finish_nested(std::move(storage), row_count, out);
    if (type_ == TypeId::kEnum) export_labels(memory, storage->dictionary.emplace(1)[0]);
    if (lane_ == Lane::kString) {
      if (row_count == 0) grow_offsets({0, 0, 0});
      storage->buffers[2] = text_.take(*memory_);
    }
    storage->buffers[1] = values_.take(*memory_);
    publish(std::move(storage), row_count, std::exchange(null_count_, 0), lane_ == Lane::kString ? 3 : 2, out);
  }

 private:
  void append_lists(Vector vector, const Placement& placement, Arena& scratch) {
    ListColumn lists = unpack_lists(vector, type_, placement.row_count, scratch);
    const bool is_array = type_ == TypeId::kArray;
    const std::size_t count = is_array ? placement.row_count * type_.array_size() : lists.offsets[placement.row_count];
    if (element_count_ + count > std::numeric_limits<std::int32_t>::max()) {
      throw Error(ErrorCode::kLimitExceeded, "{} consecutive rows of a result column hold 2^31 elements or more",
                  placement.end_row());
    }
    if (is_array) {
      lists = pad_null_arrays(lists, placement.row_count, type_.array_size(), type_.element(), scratch);
    } else {
      std::transform(lists.offsets + 1, lists.offsets + 1 + placement.row_count,
                     grow_offsets(placement) + placement.first_row + 1,
                     [&](std::uint64_t offset) { return static_cast<std::int32_t>(element_count_ + offset); });
    }
    const std::size_t expected = (element_count_ + count) * placement.expected_row_count / placement.end_row();
    children_[0].append(lists.elements, {element_count_, count, std::min(expected, kLargeBatchBytes / 8)}, scratch);
    element_count_ += count;
  }

  void append_fields(Vector vector, const Placement& placement, Arena& scratch) {
    const std::vector<Vector> fields = unpack_fields(vector, type_, placement.row_count, scratch);
    const std::size_t first_child = fields.size() - children_.size();
    if (first_child != 0) append_fixed_width(fields[0], placement);  // A NULL union has tag 0, and a NULL member.
    for (std::size_t i = 0; i < children_.size(); ++i) children_[i].append(fields[first_child + i], placement, scratch);
  }

  void finish_nested(std::unique_ptr<ArrayStorage> storage, std::size_t row_count, ArrowArray& out) {
    const std::size_t child_rows = type_.has_fields() ? row_count : std::exchange(element_count_, 0);
    for (std::size_t i = 0; i < children_.size(); ++i)
      children_[i].finish(child_rows, storage->memory, storage->children[i]);
    const bool has_offsets = type_ == TypeId::kList || type_ == TypeId::kMap;
    if (has_offsets && row_count == 0) grow_offsets({0, 0, 0});
    if (has_offsets || type_ == TypeId::kUnion) storage->buffers[has_offsets ? 1 : 0] = values_.take(*memory_);
    publish(std::move(storage), row_count, std::exchange(null_count_, 0), has_offsets ? 2 : 1, out);
  }

  void export_labels(const std::shared_ptr<MemoryPool>& memory, ArrowArray& out) const {
    const std::vector<std::string>& labels = type_.labels();
    Arena scratch(*memory_);
    auto* texts = scratch.allocate<StringRef>(labels.size());
    std::ranges::transform(labels, texts, [](std::string_view label) { return StringRef(label); });
    Column column(TypeId::kVarchar, *memory_);
    column.append(flat_vector(texts), {0, labels.size(), labels.size()}, scratch);
    column.finish(labels.size(), memory, out);
  }

  // The new words are zeroed, so that the bits past the last row reveal nothing of the memory's earlier use.
  std::uint64_t* grow_bitmap(GrowingBuffer& bitmap, const Placement& placement) {
    const std::size_t old_size = bitmap.size();
    std::byte* bytes =
        bitmap.resize(mask_words(placement.end_row()) * 8, mask_words(placement.expected_row_count) * 8, *memory_);
    std::memset(bytes + old_size, 0, bitmap.size() - old_size);
    return reinterpret_cast<std::uint64_t*>(bytes);
  }

  std::int32_t* grow_offsets(const Placement& placement) {
    auto* offsets = reinterpret_cast<std::int32_t*>(
        values_.resize((placement.end_row() + 1) * 4, (placement.expected_row_count + 1) * 4, *memory_));
    offsets[0] = 0;
    return offsets;
  }

  // There is no bitmap until the first NULL.
  void append_validity(const std::uint64_t* validity, const Placement& placement) {
    const std::size_t count = placement.row_count;
    const std::size_t null_count = validity == nullptr ? 0 : count - count_set_bits(validity, count);
    if (null_count_ + null_count == 0) return;
    std::uint64_t* bitmap = grow_bitmap(validity_, placement);
    if (null_count_ == 0) copy_bits(nullptr, 0, placement.first_row, bitmap, 0);
    copy_bits(validity, 0, count, bitmap, placement.first_row);
    null_count_ += null_count;
  }

  void append_booleans(Vector vector, const Placement& placement, Arena& scratch) {
    const std::size_t count = placement.row_count;
    auto* bits = scratch.allocate<std::uint64_t>(mask_words(count));
    bytes_to_mask(to_lane(vector, count, Lane::kInt8, scratch).values<std::int8_t>(), count, bits);
    copy_bits(bits, 0, count, grow_bitmap(values_, placement), placement.first_row);
  }

  void append_fixed_width(Vector vector, const Placement& placement) {
    const std::size_t width = lane_bytes(lane_);
    std::byte* out = values_.resize(placement.end_row() * width, placement.expected_row_count * width, *memory_) +
                     placement.first_row * width;
    // Cutting a value to its low bits is how Arrow spells an unsigned type.
    convert_array(vector.data, vector.lane, placement.row_count, lane_, out);
    if (lane_ == Lane::kInterval) micros_to_nanos(vector, placement.row_count, reinterpret_cast<Interval*>(out));
    if (type_ == TypeId::kTimestampS || type_ == TypeId::kTimestampMs) {
      const std::int64_t unit = type_ == TypeId::kTimestampS ? core::kMicrosPerSecond : 1000;
      for (std::int64_t& ticks : std::span(reinterpret_cast<std::int64_t*>(out), placement.row_count)) {
        if (core::is_finite_timestamp(ticks)) ticks /= unit;
      }
    }
  }

  static void micros_to_nanos(Vector vector, std::size_t row_count, Interval* intervals) {
    for (std::size_t row = 0; row < row_count; ++row) {
      if (__builtin_mul_overflow(intervals[row].micros, 1000, &intervals[row].micros) && vector.is_valid(row)) {
        throw Error(ErrorCode::kOutOfRange, "the interval {} is too long for Arrow, which counts nanoseconds",
                    Value::interval(vector.values<Interval>()[row]).to_string())
            .hint("cast it to VARCHAR");
      }
    }
  }

  void append_strings(Vector vector, const Placement& placement) {
    constexpr std::size_t kMaxTextBytes = std::numeric_limits<std::int32_t>::max();
    std::size_t offset = text_.size();
    const std::size_t end = offset + total_string_bytes(vector, placement.row_count);
    if (end > kMaxTextBytes) {
      throw Error(ErrorCode::kLimitExceeded, "{} consecutive rows of a result column hold more than 2 GiB of text",
                  placement.end_row());
    }
    const std::size_t expected_bytes = end * placement.expected_row_count / placement.end_row() * 9 / 8;
    std::byte* text = text_.resize(end, std::min(expected_bytes, kLargeBatchBytes), *memory_);
    std::int32_t* ends = grow_offsets(placement) + placement.first_row + 1;
    const StringRef* strings = vector.values<StringRef>();
    for (std::size_t row = 0; row < placement.row_count; ++row) {
      const StringRef& string = strings[row];
      const std::size_t size = vector.is_valid(row) ? string.size() : 0;
      if (string.is_inline()) {
        std::memcpy(text + offset, string.data(), StringRef::kInlineBytes);
      } else {
        std::memcpy(text + offset, string.data(), size);
      }
      offset += size;
      ends[row] = static_cast<std::int32_t>(offset);
    }
  }

  Type type_;
  Lane lane_;
  MemoryPool* memory_;
  GrowingBuffer validity_;
  GrowingBuffer values_;  // The offsets, for strings and lists.
  GrowingBuffer text_;
  std::vector<Column> children_;
  std::size_t element_count_ = 0;
  std::size_t null_count_ = 0;
};

ArrowBatchBuilder::ArrowBatchBuilder(const Schema& schema, std::shared_ptr<MemoryPool> memory)
    : memory_(std::move(memory)), scratch_(*memory_) {
  columns_.reserve(schema.size());
  for (const Field& field : schema) columns_.emplace_back(field.type, *memory_);
}

ArrowBatchBuilder::~ArrowBatchBuilder() = default;

ExportedColumn export_values(const Type& type, std::span<const Value> values, std::shared_ptr<MemoryPool> memory) {
  Arena arena(*memory);
  ArrowBatchBuilder builder({{"", type}}, std::move(memory));
  for (const Value& value : values) builder.append({{constant_vector(value, arena)}, 1});
  ArrowOwner<ArrowArray> batch;
  builder.finish(*batch.get());
  ExportedColumn column{.array = ArrowOwner<ArrowArray>::moved_from(*batch->children[0])};
  export_field("", type, Role::kAny, *column.schema.get());
  return column;
}

void ArrowBatchBuilder::append(const Batch& batch) {
  TIERCEL_CHECK(batch.columns.size() == columns_.size());
  if (batch.row_count == 0) return;
  if (row_count_ != 0 && row_count_ + batch.row_count > expected_row_count_) {
    const std::size_t row_bytes = size_bytes() / row_count_ + 1;
    expected_row_count_ = std::max(2 * row_count_, std::min(kLargeBatchRows, kLargeBatchBytes / row_bytes));
  }
  const Placement placement{row_count_, batch.row_count, expected_row_count_};
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    scratch_.reset();
    columns_[i].append(batch.columns[i], placement, scratch_);
  }
  row_count_ += batch.row_count;
}

std::size_t ArrowBatchBuilder::size_bytes() const {
  std::size_t bytes = 0;
  for (const Column& column : columns_) bytes += column.size_bytes();
  return bytes;
}

void ArrowBatchBuilder::finish(ArrowArray& out) {
  auto storage = std::make_unique<ArrayStorage>(columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i].finish(row_count_, memory_, storage->children[i]);
  expected_row_count_ = row_count_ + row_count_ / 8;
  publish(std::move(storage), std::exchange(row_count_, 0), 0, 1, out);
}

}  // namespace tiercel
