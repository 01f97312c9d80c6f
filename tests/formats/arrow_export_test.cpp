#include "formats/arrow/arrow_export.h"

#include <gtest/gtest.h>

#include <random>

#include "common/error.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

template <typename T>
const T* buffer_of(const ArrowArray& array, int index) {
  return static_cast<const T*>(array.buffers[index]);
}

bool bit_at(const ArrowArray& array, int buffer, std::size_t row) {
  return array.buffers[buffer] == nullptr || test_bit(buffer_of<std::uint64_t>(array, buffer), row);
}

std::string_view text_at(const ArrowArray& array, std::size_t row) {
  const auto* offsets = buffer_of<std::int32_t>(array, 1);
  return {buffer_of<char>(array, 2) + offsets[row], static_cast<std::size_t>(offsets[row + 1] - offsets[row])};
}

ArrowArray export_row(const std::vector<Value>& values, const std::shared_ptr<MemoryPool>& memory) {
  Arena arena(*memory);
  Schema schema;
  Batch batch{.row_count = 1};
  for (const Value& value : values) {
    schema.push_back({"c", value.type()});
    batch.columns.push_back(constant_vector(value, arena));
  }
  ArrowBatchBuilder builder(schema, memory);
  builder.append(batch);
  ArrowArray array{};
  builder.finish(array);
  return array;
}

TEST(ArrowExport, DescribesTypesAsDuckDbDoes) {
  const Schema schema = {{"a", TypeId::kNull},     {"b", TypeId::kHugeInt},   {"c", Type::decimal(4, 1)},
                         {"d", TypeId::kInterval}, {"e", TypeId::kTimestamp}, {"f", TypeId::kUBigInt}};
  ArrowSchema exported{};
  export_arrow_schema(schema, exported);
  std::string description = exported.format;
  for (const ArrowSchema* child : std::span(exported.children, exported.n_children)) {
    description += fmt::format(" {}={}", child->name, child->format);
  }
  EXPECT_EQ(description, "+s a=n b=d:38,0 c=d:4,1 d=tin e=tsu: f=L");
  exported.release(&exported);
  EXPECT_EQ(exported.release, nullptr);
}

TEST(ArrowExport, WritesValuesInArrowsWidths) {
  ArrowArray array = export_row({Value::integral(TypeId::kUTinyInt, 255), Value::integral(Type::decimal(4, 1), -7),
                                 Value::interval({1, 2, 3}), Value()},
                                std::make_shared<MemoryPool>());
  EXPECT_EQ(*buffer_of<std::uint8_t>(*array.children[0], 1), 255);
  EXPECT_TRUE(*buffer_of<Int128>(*array.children[1], 1) == -7);
  EXPECT_EQ(buffer_of<Interval>(*array.children[2], 1)->micros, 3000);
  EXPECT_EQ(array.children[3]->n_buffers, 0);
  EXPECT_EQ(array.children[3]->null_count, 1);
  array.release(&array);
}

TEST(ArrowExport, RefusesAnIntervalThatNanosecondsCannotHold) {
  EXPECT_THROW(export_row({Value::interval({0, 0, std::int64_t{1} << 60})}, std::make_shared<MemoryPool>()), Error);
}

TEST(ArrowExport, AChildOutlivesItsParentAndKeepsThePool) {
  auto memory = std::make_shared<MemoryPool>();
  const std::weak_ptr<MemoryPool> watcher = memory;
  ArrowArray parent = export_row({Value::bigint(1), Value::varchar("longer than twelve bytes")}, memory);
  memory.reset();
  ArrowArray child = *parent.children[1];
  parent.children[1]->release = nullptr;
  parent.release(&parent);
  EXPECT_EQ(text_at(child, 0), "longer than twelve bytes");
  EXPECT_FALSE(watcher.expired());
  child.release(&child);
  EXPECT_TRUE(watcher.expired());
}

// A batch of a number, its parity and a dictionary entry, all NULL together.
class RandomRows {
 public:
  explicit RandomRows(MemoryPool& memory) : arena_(memory) {
    auto* entries = arena_.allocate<StringRef>(kTexts.size());
    for (std::size_t i = 0; i < kTexts.size(); ++i) entries[i] = copy_string(kTexts[i], arena_);
    dictionary_ = {new_dictionary_id(), flat_vector(entries), kTexts.size()};
  }

  static constexpr std::array<std::string_view, 3> kTexts = {"", "twelve bytes", "thirteen bytes and more"};
  std::vector<std::optional<int>> numbers;

  Batch next(std::size_t row_count) {
    auto* codes = arena_.allocate<std::int8_t>(row_count);
    auto* parities = arena_.allocate<std::int8_t>(row_count);
    auto* validity = random_() % 2 == 0 ? nullptr : arena_.allocate_zeroed<std::uint64_t>(mask_words(row_count));
    for (std::size_t row = 0; row < row_count; ++row) {
      codes[row] = static_cast<std::int8_t>(random_() % kTexts.size());
      parities[row] = static_cast<std::int8_t>(codes[row] % 2);
      const bool valid = validity == nullptr || random_() % 3 != 0;
      if (valid && validity != nullptr) set_bit(validity, row);
      numbers.push_back(valid ? std::optional<int>(codes[row]) : std::nullopt);
    }
    const Vector flat = flat_vector(codes, validity);
    const Vector texts = {codes, validity, &dictionary_, Lane::kInt8, VectorForm::kDictionary};
    return {
        {to_lane(flat, row_count, static_cast<Lane>(random_() % 5), arena_), flat_vector(parities, validity), texts},
        row_count};
  }

 private:
  std::mt19937_64 random_{5};
  Arena arena_;
  Dictionary dictionary_;
};

TEST(ArrowExport, JoinsBatchesOfAnySizeLaneAndForm) {
  const auto memory = std::make_shared<MemoryPool>();
  RandomRows rows(*memory);
  ArrowBatchBuilder builder({{"n", TypeId::kBigInt}, {"odd", TypeId::kBoolean}, {"text", TypeId::kVarchar}}, memory);
  const std::vector<std::vector<std::size_t>> record_batches = {
      {1}, {63, 1, 64, 65, 2048, 2047, 3}, {}, {2048, 2048, 2048, 2048}, {5, 5}};
  for (const std::vector<std::size_t>& sizes : record_batches) {
    rows.numbers.clear();
    for (const std::size_t size : sizes) builder.append(rows.next(size));
    EXPECT_GE(builder.size_bytes(), rows.numbers.size() * 12);
    ArrowArray array{};
    builder.finish(array);
    ASSERT_EQ(static_cast<std::size_t>(array.length), rows.numbers.size());
    for (const ArrowArray* child : std::span(array.children, 3)) {
      EXPECT_EQ(child->null_count, std::count(rows.numbers.begin(), rows.numbers.end(), std::nullopt));
    }
    for (std::size_t row = 0; row < rows.numbers.size(); ++row) {
      const std::optional<int> number = rows.numbers[row];
      for (const ArrowArray* child : std::span(array.children, 3))
        ASSERT_EQ(bit_at(*child, 0, row), number.has_value());
      ASSERT_EQ(text_at(*array.children[2], row), RandomRows::kTexts[number.value_or(0)]);
      if (!number) continue;
      ASSERT_EQ(buffer_of<std::int64_t>(*array.children[0], 1)[row], *number);
      ASSERT_EQ(bit_at(*array.children[1], 1, row), *number % 2 == 1);
    }
    array.release(&array);
  }
}

}  // namespace
}  // namespace tiercel
