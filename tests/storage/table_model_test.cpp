// Random changes, commits, checkpoints and reopenings of a table, compared with a plain map of rows.
#include "table_model.h"

#include <numeric>
#include <thread>

#include "byte_damage.h"
#include "common/scheduler.h"
#include "memory_extents.h"
#include "storage/buffer_pool.h"

namespace tiercel::test {
namespace {

TableShape first_shape() {
  return {.schema = {{"serial", TypeId::kBigInt},
                     {"few", TypeId::kSmallInt},
                     {"word", TypeId::kVarchar},
                     {"text", TypeId::kVarchar},
                     {"real", TypeId::kDouble},
                     {"wide", TypeId::kHugeInt},
                     {"span", TypeId::kInterval}},
          .column_ids = {0, 1, 2, 3, 4, 5, 6},
          .indexes = {{10, {0}}, {11, {1, 2}}, {12, {3}}, {13, {4, 5, 6}}}};
}

// A transaction's version, and how it differs from the one that it began with.
struct Branch {
  ModelTable model;
  TableChanges changes;
  // It changes only old rows whose ids leave this remainder by 2, so that two branches never conflict.
  std::optional<RowId> parity;

  explicit Branch(const ModelTable& base, std::optional<RowId> own_parity = std::nullopt)
      : model(base), changes{.first_new_row = base.next_row_id}, parity(own_parity) {}
};

class TableModelTest : public testing::TestWithParam<int> {
 protected:
  TableModelTest() {
    if (GetParam() % 2 == 1) context_ = {&memory_, &buffers_, &file_};
    context_.row_group_rows = GetParam() % 4 < 2 ? 2048 : 8192;
  }

  void check(const ModelTable& model) { ModelChecker(model, random_, memory_).check(); }

  // Mostly a few, sometimes many.
  std::size_t random_count() {
    constexpr std::size_t kLimits[] = {1, 1, 1, 4, 4, 40, 300, 2048};
    return 1 + random_.below(kLimits[random_.below(std::size(kLimits))]);
  }

  Value random_value(const Field& field) {
    if (field.name == "serial") return Value::bigint(++serial_);
    if (random_.below(10) == 0) return Value::null(field.type);
    const std::int64_t number = random_.below(field.name == "word" ? 20 + serial_ / 200 : 100'000);
    if (field.name == "word") return Value::varchar(std::to_string(number));
    if (field.type.is_string()) return Value::varchar(std::string(number % 25, 'x') + std::to_string(number));
    if (field.type.is_floating()) return Value::floating(field.type, static_cast<double>(number % 500) / 4);
    if (field.type.id() == TypeId::kInterval) return Value::interval({0, static_cast<std::int32_t>(number % 3), 0});
    if (field.type.id() == TypeId::kHugeInt)
      return Value::integral(field.type, Int128{number % 4} << (number % 7 == 0 ? 100 : 0));
    return Value::integral(field.type, number % (20 + serial_ / 40));
  }

  std::vector<Row> random_rows(const Schema& schema, std::size_t count) {
    std::vector<Row> rows(count);
    for (Row& row : rows) {
      for (const Field& field : schema) row.push_back(random_value(field));
    }
    return rows;
  }

  // A stretch of the rows, or some from all over.
  std::vector<RowId> pick_rows(const Branch& branch) {
    std::vector<RowId> ids = branch.model.ids();
    std::erase_if(
        ids, [&](RowId id) { return branch.parity && id < branch.changes.first_new_row && id % 2 != *branch.parity; });
    if (ids.empty()) return ids;
    const std::size_t count = std::min(ids.size(), random_count());
    const std::int64_t manner = random_.below(3);
    const std::size_t first = manner == 0 ? ids.size() - count : random_.below(ids.size() - count + 1);
    std::set<RowId> picked;
    for (std::size_t i = 0; i < count; ++i) picked.insert(ids[manner == 2 ? random_.below(ids.size()) : first + i]);
    return {picked.begin(), picked.end()};
  }

  static std::span<const RowId> old_rows(const Branch& branch, std::span<const RowId> rows) {
    return {rows.begin(), std::ranges::lower_bound(rows, branch.changes.first_new_row)};
  }

  void append(ModelTable& model, std::size_t count, bool as_row_group) {
    const std::vector<Row> rows = random_rows(model.schema(), count);
    Arena arena(memory_);
    const Batch batch = to_batch(model.schema(), rows, arena);
    std::vector<std::vector<VectorPiece>> pieces;
    for (const Vector& column : batch.columns) pieces.push_back({{column, count}});
    model.table = as_row_group ? model.table->append({encode_row_group(model.schema(), pieces, context_)}, &scheduler_)
                               : model.table->append(batch);
    for (const Row& row : rows) model.rows[model.next_row_id++] = row;
  }

  void remove(Branch& branch) {
    const std::vector<RowId> rows = pick_rows(branch);
    RowIdSet set;
    set.insert(rows);
    branch.model.table = branch.model.table->remove(set);
    branch.changes.deleted.insert(old_rows(branch, rows));
    for (const RowId row : rows) branch.model.rows.erase(row);
  }

  void update(Branch& branch) {
    const std::vector<RowId> rows = pick_rows(branch);
    std::vector<std::size_t> columns;
    Schema schema;
    for (std::size_t column = 0; column < branch.model.schema().size(); ++column) {
      if (random_.below(3) != 0) continue;
      columns.push_back(column);
      schema.push_back(branch.model.schema()[column]);
      branch.changes.updated_column_ids.push_back(branch.model.table->shape().column_ids[column]);
    }
    if (columns.empty()) return;
    const std::vector<Row> values = random_rows(schema, rows.size());
    Arena arena(memory_);
    branch.model.table =
        branch.model.table->update(rows, columns, to_batch(schema, values, arena).columns, &scheduler_);
    branch.changes.updated.insert(old_rows(branch, rows));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t c = 0; c < columns.size(); ++c) branch.model.rows[rows[i]][columns[c]] = values[i][c];
    }
  }

  void change(Branch& branch) {
    for (std::int64_t count = 1 + random_.below(5); count > 0; --count) {
      const std::int64_t choice = random_.below(10);
      if (choice < 4) {
        append(branch.model, random_count(), choice == 0);
      } else {
        choice < 6 ? remove(branch) : update(branch);
      }
    }
  }

  static std::string log_record(const Branch& branch) {
    RecordWriter writer;
    branch.model.table->write_changes(branch.changes, writer);
    return writer.take().bytes;
  }

  // Goes on with the version that was changed, or with one that redid the changes.
  void commit(ModelTable& model) {
    Branch branch(model);
    change(branch);
    const std::string record = log_record(branch);
    EXPECT_GE(branch.model.table->changed_bytes(branch.changes) * 4 + 64, record.size());
    if (random_.below(2) == 0) {
      RecordReader reader(record, "the log");
      TableChanges redone;
      branch.model.table = model.table->read_changes(reader, redone);
      EXPECT_TRUE(reader.at_end());
      EXPECT_EQ(redone.deleted.size(), branch.changes.deleted.size());
    }
    model = std::move(branch.model);
  }

  void commit_two(ModelTable& model) {
    Branch first(model, 0);
    Branch second(model, 1);
    change(first);
    change(second);
    const RowId first_new_row = model.next_row_id;
    const RowId shift = first.model.next_row_id - first_new_row;
    first.model.table = first.model.table->merge_changes(*second.model.table, second.changes);
    std::erase_if(first.model.rows,
                  [&](const auto& entry) { return entry.first < first_new_row && entry.first % 2 == 1; });
    for (const auto& [id, row] : second.model.rows) {
      if (id >= first_new_row || id % 2 == 1) first.model.rows[id >= first_new_row ? id + shift : id] = row;
    }
    first.model.next_row_id = second.model.next_row_id + shift;
    if (random_.below(4) == 0) check(model);
    model = std::move(first.model);
  }

  static Record saved(const Table& table) {
    RecordWriter writer;
    table.save(writer);
    return writer.take();
  }

  void checkpoint(ModelTable& model) {
    model.table = model.table->checkpoint(scheduler_);
    EXPECT_EQ(model.table->checkpoint(scheduler_), model.table);
    if (context_.file == nullptr || random_.below(2) == 0) return;
    const Record record = saved(*model.table);
    const TableShape shape = model.table->shape();
    model.table = nullptr;
    RecordReader reader(record, "the metadata");
    model.table = Table::load(reader, shape, context_);
    EXPECT_TRUE(reader.at_end());
  }

  // Drops a column with its indexes, and adds one with an index on it and on an old column.
  void reshape(ModelTable& model) {
    TableShape shape = model.table->shape();
    const std::size_t dropped = 1 + random_.below(shape.schema.size() - 1);
    const Field field = shape.schema[dropped];
    shape.schema.erase(shape.schema.begin() + dropped);
    shape.column_ids.erase(shape.column_ids.begin() + dropped);
    std::erase_if(shape.indexes,
                  [&](const IndexShape& index) { return std::ranges::count(index.columns, dropped) != 0; });
    for (IndexShape& index : shape.indexes) {
      for (std::size_t& column : index.columns) column -= column > dropped ? 1 : 0;
    }
    shape.indexes.push_back({++last_id_, {static_cast<std::size_t>(random_.below(shape.schema.size()))}});
    shape.indexes.push_back({++last_id_, {shape.schema.size()}});
    shape.schema.push_back(field);
    shape.column_ids.push_back(++last_id_);
    model.table = model.table->reshape(shape, &scheduler_);
    for (auto& [id, row] : model.rows) {
      row.erase(row.begin() + dropped);
      row.push_back(Value::null(field.type));
    }
  }

  MemoryPool memory_;
  MemoryExtents file_;
  BufferPool buffers_{memory_};
  StorageContext context_ = {&memory_};
  Scheduler scheduler_{2};
  Random random_{static_cast<std::uint64_t>(GetParam())};
  std::int64_t serial_ = 0;
  std::uint32_t last_id_ = 100;
};

TEST_P(TableModelTest, AgreesWithAMapOfRows) {
  ModelTable model = {Table::create(first_shape(), context_)};
  if (GetParam() % 3 == 0) append(model, context_.row_group_rows, true);
  for (int step = 0; step < 30 && !HasFailure(); ++step) {
    const std::int64_t choice = random_.below(20);
    SCOPED_TRACE(testing::Message() << "step " << step << ", choice " << choice);
    if (choice == 0) {
      reshape(model);
    } else if (choice < 4) {
      checkpoint(model);
    } else {
      choice < 9 ? commit_two(model) : commit(model);
    }
    check(model);
  }
  model = {};
  EXPECT_EQ(memory_.used_bytes(), 0U);
}

INSTANTIATE_TEST_SUITE_P(Seeds, TableModelTest, testing::Range(0, 6));

// Its parameter chooses a table in a file.
class TableFaultTest : public TableModelTest {
 protected:
  // With deleted rows, dropped rows, and indexes.
  ModelTable worn_table() {
    ModelTable model = {Table::create(first_shape(), context_)};
    append(model, 600, true);
    for (const RowId step : {3, 50}) {
      RowIdSet removed;
      for (RowId row = 1; row < model.next_row_id; row += step) {
        if (model.rows.erase(row) != 0) removed.insert({&row, 1});
      }
      model.table = model.table->remove(removed)->checkpoint(scheduler_);
    }
    return model;
  }

  // Whatever it holds, it must be safe to read.
  void read_everything(const Table& table) {
    Arena arena(memory_);
    std::vector<RowId> rows(kBatchRows);
    rows.resize(table.list_rows(0, kBatchRows, rows.data()));
    const Batch keys = {{table.fetch(0, rows, arena)}, rows.size()};
    table.look_up(10, keys, [&](std::size_t, RowId row) { EXPECT_TRUE(table.has_row(row)); }, arena);
  }
};

TEST_P(TableFaultTest, RefusesOrSurvivesADamagedLogRecord) {
  const ModelTable model = worn_table();
  Branch branch(model);
  append(branch.model, 3, false);
  const std::vector<RowId> rows = {0, 2, 601};
  const std::size_t column = 3;
  const Vector null = null_vector(Lane::kString);
  branch.changes.updated.insert(std::span(rows).first(1));
  branch.changes.updated_column_ids = {3};
  branch.changes.deleted.insert(std::span(rows).subspan(1, 1));
  RowIdSet removed;
  removed.insert(std::span(rows).subspan(1));
  branch.model.table = branch.model.table->update(rows, {&column, 1}, {&null, 1})->remove(removed);
  decode_damaged_copies(log_record(branch), [&](std::string_view bytes) {
    RecordReader reader(bytes, "the log");
    TableChanges changes;
    read_everything(*model.table->read_changes(reader, changes));
  });
}

TEST_P(TableFaultTest, RefusesOrSurvivesDamagedMetadataAndExtents) {
  const Record record = saved(*worn_table().table);
  const auto load = [&](const Record& damaged) {
    RecordReader reader(damaged, "the metadata");
    read_everything(*Table::load(reader, first_shape(), context_));
  };
  decode_damaged_copies(record.bytes, [&](std::string_view bytes) { load({std::string(bytes), record.extents}); });
  // The row ids, the deleted rows, and the page of the first index.
  for (const std::size_t extent : {std::size_t{0}, std::size_t{1}, record.extents.size() - 4}) {
    std::string contents(record.extents[extent]->size_bytes(), '\0');
    record.extents[extent]->read(std::as_writable_bytes(std::span(contents)));
    decode_damaged_copies(contents, [&](std::string_view bytes) {
      Record damaged = record;
      damaged.extents[extent] = file_.write(std::as_bytes(std::span(bytes)));
      load(damaged);
    });
  }
}

TEST_P(TableFaultTest, AFailedAllocationLeavesTheOldVersionWhole) {
  ModelTable model = worn_table();
  append(model, 20, false);
  for (std::size_t failing = 1; failing < 400 && !HasFailure(); failing += 1 + failing / 8) {
    Branch branch(model);
    memory_.fail_allocation(failing);
    try {
      append(branch.model, 2, false);
      change(branch);
      branch.model.table->checkpoint(scheduler_);
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kOutOfMemory);
    }
    memory_.fail_allocation(0);
    check(model);
  }
}

TEST_P(TableFaultTest, ThreadsAppendToOneVersionAndSeeOnlyTheirOwnRows) {
  ModelTable base = {Table::create(first_shape(), context_)};
  append(base, 5, false);
  std::vector<ModelTable> models(4, base);
  const std::vector<Row> rows = random_rows(base.schema(), 100 * models.size());
  std::vector<std::jthread> threads;
  for (std::size_t thread = 0; thread < models.size(); ++thread) {
    threads.emplace_back([&, thread] {
      ModelTable& model = models[thread];
      Random random(thread);
      Arena arena(memory_);
      for (const Row& row : std::span(rows).subspan(100 * thread, 100)) {
        model.table = model.table->append(to_batch(model.schema(), {&row, 1}, arena));
        model.rows[model.next_row_id++] = row;
        if (model.next_row_id % 20 == 0) ModelChecker(base, random, memory_).check();
      }
      ModelChecker(model, random, memory_).check();
    });
  }
}

INSTANTIATE_TEST_SUITE_P(InAFile, TableFaultTest, testing::Values(1));

}  // namespace
}  // namespace tiercel::test
