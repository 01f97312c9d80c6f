#include "gpu/columns/column_cache.h"

#include <bit>
#include <thread>

#include "common/scheduler.h"
#include "storage/table.h"
#include "tests/gpu/test_device.h"
#include "tests/storage/column_shapes.h"

namespace tiercel::gpu {
namespace {

using test::Column;

// Writes a Cell for each row of a slice, and spoils its state if two ways to read the row disagree.
constexpr char kReader[] = R"(
#include "gpu/device/segment.h"
using namespace tiercel;
using namespace tiercel::gpu;
struct Cell { UInt64 state, low, high; };
struct Arguments { const RowGroupView* groups; const SegmentView* segments; Cell* cells; UInt64 tiles; };

template <typename Tile, typename... Where>
Cell read(const Tile& tile, UInt32 row, Where... where) {
  Cell cell = {};
#if defined(INTEGER)
  const Int128 value = tile.template integer<INTEGER>(where...);
  cell = {0, static_cast<UInt64>(value), static_cast<UInt64>(value >> 64)};
#elif defined(REAL)
  cell.low = bit_cast<UInt64>(static_cast<double>(tile.template real<REAL>(where...)));
#elif defined(INTERVAL)
  cell = {0, static_cast<UInt64>(tile.interval(row).micros), static_cast<UInt64>(tile.interval(row).days)};
#else
  const TextView text = tile.text(row);
  for (UInt32 i = 0; i < text.size; ++i) cell.low = cell.low * 257 + static_cast<UInt8>(text.bytes[i]) + 1;
#ifdef IDS
  cell.high = tile.id(where...);
#endif
#endif
  return cell;
}

TIERCEL_KERNEL(run, 256, Arguments) {
  const UInt32 group = block_index() / arguments.tiles;
  const UInt32 tile = block_index() % arguments.tiles;
  const UInt32 rows = rows_in_tile(arguments.groups[group], tile);
  if (rows == 0) return;
  const ColumnTile<SHAPE> exact(arguments.segments[group], tile);
  const ColumnTile<kAnyShape> general(arguments.segments[group], tile);
  const TileBits visible(arguments.groups[group].visible, tile);
  for (UInt32 first = thread_index() * kRunRows; first < kTileRows; first += block_threads() * kRunRows) {
    const auto run = exact.load_run(first);
    TIERCEL_UNROLL
    for (UInt32 i = 0; i < kRunRows; ++i) {
      const UInt32 row = first + i;
      if (row >= rows) break;
      Cell cell = read(exact, row, run, i);
      const Cell others[] = {read(exact, row, row), read(general, row, row)};
      bool agree = general.is_valid(row) == exact.is_valid(row) && (exact.valid_run(first) >> i & 1) == exact.is_valid(row);
      for (const Cell& other : others) agree = agree && other.low == cell.low && other.high == cell.high;
#ifdef INTEGER
      if (static_cast<Int64>(cell.low) >> 63 == cell.high) agree = agree && exact.may_overlap(cell.low, cell.low);
#endif
      if (!exact.is_valid(row)) cell = {};
      cell.state = !agree ? 9 : !visible.test(row) ? 2 : exact.is_valid(row);
      arguments.cells[block_index() * UInt64{kTileRows} + row] = cell;
    }
  }
})";

struct Cell {
  static constexpr std::uint64_t kDeleted = 2;

  std::uint64_t state = 0;
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const Cell&) const = default;
};

Cell cell_of(const Value& value, const Dictionary* dictionary) {
  if (value.is_null()) return {};
  if (value.type().is_integral()) {
    return {1, static_cast<std::uint64_t>(value.as_integral()), static_cast<std::uint64_t>(value.as_integral() >> 64)};
  }
  if (value.type() == TypeId::kInterval) {
    return {1, static_cast<std::uint64_t>(value.as_interval().micros),
            static_cast<std::uint64_t>(value.as_interval().days)};
  }
  if (!value.type().is_string()) return {1, std::bit_cast<std::uint64_t>(value.as_floating())};
  Cell cell = {1};
  for (const unsigned char byte : value.as_string()) cell.low = cell.low * 257 + byte + 1;
  if (dictionary != nullptr) {
    const auto* entries = dictionary->values.values<StringRef>();
    cell.high = std::lower_bound(entries, entries + dictionary->size, StringRef(value.as_string())) - entries;
  }
  return cell;
}

std::string definitions_for(const Type& type, const ValueFacts& facts) {
  if (type.is_string()) return facts.dictionary ? "#define IDS" : "";
  if (type == TypeId::kInterval) return "#define INTERVAL";
  if (!type.is_integral()) return type == TypeId::kFloat ? "#define REAL float" : "#define REAL double";
  return fmt::format("#define INTEGER Int{}", 8 * std::max<std::size_t>(4, lane_bytes(lane_for(facts.range))));
}

class Columns : public DeviceTest {
 protected:
  static constexpr std::size_t kGroupRows = 2 * kTileRows;
  static constexpr std::size_t kFirstColumn[] = {0};
  static constexpr auto kEvery = [](std::size_t) { return true; };
  static constexpr auto kNeverInterrupted = [] {};

  TablePtr append(const TablePtr& table, std::span<const Value> values) {
    std::vector<RowGroupPtr> row_groups;
    for (std::size_t first = 0; first < values.size(); first += kGroupRows) {
      Arena arena(memory);
      const auto part = values.subspan(first, std::min(kGroupRows, values.size() - first));
      const std::vector<VectorPiece> pieces = {{test::to_vector(part[0].type(), part, arena), part.size()}};
      row_groups.push_back(encode_row_group(table->shape().schema, {&pieces, 1}, context));
    }
    return table->append(std::move(row_groups));
  }

  TablePtr make_table(const Column& values) {
    return append(Table::create({{{"c", values[0].type()}}, {0}}, context), values);
  }

  // Eight bytes a row.
  Column random_longs(std::size_t count) {
    Column values;
    while (values.size() < count) values.push_back(Value::bigint(static_cast<std::int64_t>(random.next())));
    return values;
  }

  TableSlice first_slice(const TablePtr& table) {
    std::size_t position = 0;
    return cache.open(table->source())->next_slice({kFirstColumn, 0, &scheduler}, position, kEvery, kNeverInterrupted);
  }

  void read_slice(const TableSlice& slice, const Kernel& kernel, std::vector<Cell>& cells) {
    const std::uint32_t tiles = slice.tiles_per_row_group;
    Stream stream(device);
    const DeviceBuffer out = device.allocate(slice.row_group_count * tiles * kTileRows * sizeof(Cell));
    const std::uint64_t arguments[] = {slice.row_groups, slice.columns[0], out.address(), tiles};
    stream.launch(kernel, {static_cast<std::uint32_t>(slice.row_group_count * tiles), 32}, arguments);
    const std::vector<Cell> written = to_host<Cell>(stream, out);
    for (std::size_t group = 0; group < slice.row_group_count; ++group) {
      std::copy_if(&written[group * tiles * kTileRows],
                   &written[group * tiles * kTileRows] + slice.host_row_groups[group].row_count,
                   std::back_inserter(cells), [](const Cell& cell) { return cell.state != Cell::kDeleted; });
    }
  }

  // Returns the number of slices.
  std::size_t expect_rows(const TablePtr& table, const Column& expected,
                          FunctionRef<bool(std::size_t)> wanted = kEvery) {
    const auto opened = cache.open(table->source());
    const ValueFacts facts = table->source()->statistics(0).facts;
    const ProgramPtr program = device.kernels().get(
        fmt::format("#define SHAPE {}\n{}{}", opened->shape(0), definitions_for(expected[0].type(), facts), kReader));
    std::vector<Cell> cells;
    std::size_t slices = 0;
    for (std::size_t position = 0; position < opened->row_group_count(); ++slices) {
      read_slice(
          opened->next_slice({kFirstColumn, device.limit_bytes() / 2, &scheduler}, position, wanted, kNeverInterrupted),
          program->kernel("run"), cells);
    }
    EXPECT_EQ(cells.size(), expected.size());
    for (std::size_t row = 0; row < std::min(cells.size(), expected.size()); ++row) {
      if (cells[row] == cell_of(expected[row], facts.dictionary.get())) continue;
      ADD_FAILURE() << "row " << row << " has state " << cells[row].state << " and value " << cells[row].low;
      break;
    }
    return slices;
  }

  Scheduler scheduler{2};
  StorageContext context = {.memory = &memory, .row_group_rows = kGroupRows};
  test::Random random{1};
  ColumnCache cache{device};
};

TEST_F(Columns, KernelsReadEveryEncoding) {
  for (const test::shapes::Shape& shape : test::shapes::kShapes) {
    SCOPED_TRACE(shape.name);
    const Column values = generate(shape, kGroupRows + kTileRows + 77, &shape == &test::shapes::kShapes[3], random);
    expect_rows(make_table(values), values);
  }
}

TEST_F(Columns, KernelsReadEncodingsMixedInOneColumn) {
  std::map<TypeId, Column> columns;
  for (const test::shapes::Shape& shape : test::shapes::kShapes) {
    const Column values = generate(shape, kGroupRows, random.below(2) == 0, random);
    std::ranges::copy(values, std::back_inserter(columns[values[0].type().id()]));
  }
  for (auto& [type, values] : columns) {
    values.resize(values.size() + kGroupRows + 1, Value::null(type));
    expect_rows(make_table(values), values);
  }
  Column narrow;  // One, two and four bytes.
  for (const std::uint64_t limit : {200, 60'000, 900'000}) {
    for (std::size_t row = 0; row < kGroupRows; ++row) narrow.push_back(Value::bigint(random.below(limit) - 100));
  }
  expect_rows(make_table(narrow), narrow);
}

TEST_F(Columns, AChangeUploadsOnlyWhatItTouched) {
  Column values = random_longs(6 * kGroupRows);
  TablePtr table = make_table(values);
  EXPECT_GT(first_slice(table).uploaded_bytes, 8 * values.size());
  EXPECT_EQ(first_slice(table).uploaded_bytes, 0);

  Arena arena(memory);
  const Column fresh = random_longs(3);
  const Vector vector = test::to_vector(TypeId::kBigInt, fresh, arena);
  const RowId updated[] = {5};
  const RowId deleted[] = {kGroupRows + kTileRows};
  RowIdSet removed;
  removed.insert(deleted);
  table = table->append(Batch{{vector}, 3})->update(updated, kFirstColumn, {&vector, 1})->remove(removed);
  values.insert(values.end(), fresh.begin(), fresh.end());
  values[5] = fresh[0];
  values.erase(values.begin() + deleted[0]);

  cache.drop_unreachable();
  EXPECT_TRUE(cache.open(table->source())->has_deleted_rows());
  const std::uint64_t missing = cache.open(table->source())->missing_bytes(kFirstColumn);
  EXPECT_LT(missing, 2 * 8 * kGroupRows);
  EXPECT_EQ(first_slice(table).uploaded_bytes, missing);
  expect_rows(table, values);

  table = nullptr;
  cache.drop_unreachable();
  EXPECT_EQ(cache.cached_bytes(), 0);
  EXPECT_EQ(device.used_bytes(), 0);
}

TEST_F(Columns, TheLeastRecentlyUsedGoesUnlessItIsPinned) {
  device.set_limit_bytes(1'200'000);
  std::vector<TablePtr> tables;
  for (int i = 0; i < 4; ++i) tables.push_back(make_table(random_longs(9 * kGroupRows)));
  const TableSlice pinned = first_slice(tables[0]);
  for (const int i : {1, 2, 1, 3}) EXPECT_EQ(first_slice(tables[i]).row_group_count, 9);
  for (const int i : {0, 1, 2, 3})
    EXPECT_EQ(cache.open(tables[i]->source())->missing_bytes(kFirstColumn) != 0, i == 2) << i;
  EXPECT_THROW(device.allocate(1'000'000), DeviceError);
  EXPECT_NO_THROW(device.allocate(700'000));
}

TEST_F(Columns, ALargeTableStreamsPastTheCache) {
  device.set_limit_bytes(1'500'000);
  const TablePtr small = make_table(random_longs(kGroupRows));
  first_slice(small);
  const Column values = random_longs(50 * kGroupRows);
  const TablePtr large = make_table(values);
  EXPECT_GT(expect_rows(large, values), 4);
  expect_rows(large, Column(values.begin() + kGroupRows, values.begin() + 2 * kGroupRows),
              [](std::size_t group) { return group == 1; });
  EXPECT_EQ(first_slice(small).uploaded_bytes, 0);
}

TEST_F(Columns, PrefetchingSurvivesADropAndAClose) {
  const TablePtr kept = make_table(random_longs(4 * kGroupRows));
  cache.open(kept->source())->prefetch(kFirstColumn);
  while (cache.open(kept->source())->missing_bytes(kFirstColumn) != 0) std::this_thread::yield();
  cache.stop_prefetching();
  const std::size_t bytes = device.used_bytes();
  for (int round = 0; round < 5; ++round)
    cache.open(make_table(random_longs(4 * kGroupRows))->source())->prefetch(kFirstColumn);
  cache.stop_prefetching();
  cache.drop_unreachable();
  EXPECT_EQ(device.used_bytes(), bytes);
  cache.open(make_table(random_longs(4 * kGroupRows))->source())->prefetch(kFirstColumn);
}

TEST_F(Columns, EveryCallOfAnUploadMayFail) {
  TIERCEL_NEEDS_STANDIN();
  const TablePtr table = make_table(random_longs(5 * kGroupRows));
  std::uint64_t failing_call = 0;
  do {
    Device other(list_devices()[0], memory);
    ColumnCache other_cache(other);
    standin_controls().calls_to_failure = ++failing_call;
    try {
      std::size_t position = 0;
      EXPECT_EQ(
          other_cache.open(table->source())->next_slice({kFirstColumn}, position, kEvery, kNeverInterrupted).row_count,
          5 * kGroupRows);
    } catch (const DeviceError& error) {
      EXPECT_EQ(error.failure(), DeviceFailure::kFault);
    }
  } while (standin_controls().calls_to_failure.exchange(0) == 0);
  EXPECT_GT(failing_call, 10);
}

}  // namespace
}  // namespace tiercel::gpu
