#include "storage/table.h"

#include <algorithm>
#include <mutex>

#include "common/error.h"
#include "storage/table/key_lookup.h"
#include "storage/table/table_changes.h"
#include "storage/table/table_checkpoint.h"
#include "storage/table/table_editor.h"
#include "storage/table/table_source.h"

namespace tiercel {
namespace {

class TableVersion final : public Table, public std::enable_shared_from_this<TableVersion> {
 public:
  explicit TableVersion(TableState state) : state_(std::move(state)) {}

  const TableShape& shape() const override { return state_.shape(); }
  std::uint64_t row_count() const override { return state_.row_count(); }
  RowId next_row_id() const override { return state_.next_row_id(); }
  std::vector<RowGroupPtr> row_groups() const override {
    return state_.body->groups.slice(0, state_.body->groups.size());
  }
  RowId first_tail_row() const override { return state_.body->end_row; }

  std::shared_ptr<const TableSource> source() const override {
    const std::scoped_lock lock(mutex_);
    if (!source_) source_ = make_table_source(state_);
    return source_;
  }

  std::size_t list_rows(RowId first, RowId end, RowId* rows) const override {
    return state_.list_rows(first, end, rows);
  }
  bool has_row(RowId row) const override { return state_.has_row(row); }
  Vector fetch(std::size_t column, std::span<const RowId> rows, Arena& arena) const override {
    return state_.fetch(column, rows, arena);
  }
  void look_up(std::uint32_t index_id, const Batch& keys, FunctionRef<void(std::size_t, RowId)> found,
               Arena& arena) const override {
    const std::vector<IndexShape>& indexes = shape().indexes;
    const auto index = std::ranges::find(indexes, index_id, &IndexShape::id);
    TIERCEL_CHECK(index != indexes.end() && index->columns.size() == keys.columns.size());
    look_up_keys(state_, static_cast<std::size_t>(index - indexes.begin()), keys, found, arena);
  }

  TablePtr append(std::vector<RowGroupPtr> row_groups, Scheduler* scheduler) const override {
    return edited(scheduler, [&](TableEditor& editor) { editor.append(row_groups, std::nullopt); });
  }
  TablePtr append(const Batch& rows) const override {
    return edited(nullptr, [&](TableEditor& editor) { editor.append(rows.columns, rows.row_count); });
  }
  TablePtr remove(const RowIdSet& rows, Scheduler* scheduler) const override {
    return edited(scheduler, [&](TableEditor& editor) { editor.remove(rows); });
  }
  TablePtr update(std::span<const RowId> rows, std::span<const std::size_t> columns, std::span<const Vector> values,
                  Scheduler* scheduler) const override {
    return edited(scheduler, [&](TableEditor& editor) { editor.update(rows, columns, values); });
  }
  TablePtr reshape(TableShape shape, Scheduler* scheduler) const override {
    TableEditor editor(state_, /*is_writer=*/false, scheduler);  // A process that redoes the log also comes here.
    editor.reshape(std::move(shape));
    return std::make_shared<TableVersion>(editor.finish());
  }

  TablePtr merge_changes(const Table& changed, const TableChanges& changes) const override {
    return std::make_shared<TableVersion>(
        merge_table_changes(state_, dynamic_cast<const TableVersion&>(changed).state_, changes));
  }
  std::uint64_t changed_bytes(const TableChanges& changes) const override {
    return measure_table_changes(state_, changes);
  }
  void write_changes(const TableChanges& changes, RecordWriter& writer) const override {
    write_table_changes(state_, changes, writer);
  }
  TablePtr read_changes(RecordReader& reader, TableChanges& changes) const override {
    return std::make_shared<TableVersion>(read_table_changes(state_, reader, changes));
  }

  TablePtr checkpoint(Scheduler& scheduler) const override {
    TableState settled = checkpoint_table(state_, scheduler);
    if (settled.body == state_.body) return shared_from_this();
    return std::make_shared<TableVersion>(std::move(settled));
  }
  void save(RecordWriter& writer) const override { save_table(state_, writer); }

 private:
  template <typename Edit>
  TablePtr edited(Scheduler* scheduler, const Edit& edit) const {
    TableEditor editor(state_, /*is_writer=*/true, scheduler);
    edit(editor);
    return std::make_shared<TableVersion>(editor.finish());
  }

  const TableState state_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const TableSource> source_;  // Guarded by mutex_.
};

std::shared_ptr<TableBody> make_empty_body(TableShape shape, const StorageContext& context) {
  TIERCEL_CHECK(shape.column_ids.size() == shape.schema.size());
  auto body = std::make_shared<TableBody>();
  body->indexes.resize(shape.indexes.size());
  body->shape = std::make_shared<TableShape>(std::move(shape));
  body->context = context;
  return body;
}

}  // namespace

TablePtr Table::create(TableShape shape, const StorageContext& context) {
  return std::make_shared<TableVersion>(TableState{make_empty_body(std::move(shape), context)});
}

TablePtr Table::load(RecordReader& reader, TableShape shape, const StorageContext& context) {
  const std::shared_ptr<TableBody> body = make_empty_body(std::move(shape), context);
  load_table(reader, *body);
  return std::make_shared<TableVersion>(TableState{body});
}

}  // namespace tiercel
