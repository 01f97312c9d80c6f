// Runs CREATE, ALTER and DROP.
#include "api/statements/validation.h"

namespace tiercel {
namespace {

// Row ids, and the new value of each.
struct NewValues final : ResultChunk {
  explicit NewValues(MemoryPool& memory) : arena(memory) {}

  Arena arena;
  std::vector<VectorPiece> row_ids;
  std::vector<VectorPiece> values;
  std::size_t row_count = 0;
};

class NewValuesBuilder final : public ChunkBuilder {
 public:
  explicit NewValuesBuilder(MemoryPool& memory) : memory_(memory) {}

  void append(const Batch& batch) override {
    if (!chunk_) chunk_ = std::make_unique<NewValues>(memory_);
    const Batch copy = copy_batch(batch, chunk_->arena);
    chunk_->row_ids.push_back({copy.columns[0], copy.row_count});
    chunk_->values.push_back({copy.columns[1], copy.row_count});
    chunk_->row_count += copy.row_count;
  }
  std::size_t size_bytes() const override {
    return chunk_ ? chunk_->row_count * (sizeof(RowId) + sizeof(StringRef)) : 0;
  }
  std::unique_ptr<ResultChunk> take() override { return std::move(chunk_); }

 private:
  MemoryPool& memory_;
  std::unique_ptr<NewValues> chunk_;
};

void fill_column(const Located& table, std::size_t column, QueryPlan rows, const StatementRun& statement) {
  Execution execution(statement.scope, std::move(rows));
  const auto make_builder = [&] { return std::make_unique<NewValuesBuilder>(statement.scope->memory()); };
  const ColumnLayout layout{table.entry->table.columns[column].type.full_lane()};
  while (const std::unique_ptr<ResultChunk> next = execution.executor().next_chunk(make_builder)) {
    auto& chunk = static_cast<NewValues&>(*next);
    const Vector row_ids = concatenate(chunk.row_ids, {.lane = Lane::kInt64, .nullable = false}, chunk.arena);
    Vector values = concatenate(chunk.values, layout, chunk.arena);
    values.stable = false;
    table.transaction->update(table.entry->id, {row_ids.values<RowId>(), chunk.row_count}, {&column, 1}, {&values, 1});
  }
}

void alter_entries(BoundDefinition& change, const StatementRun& statement) {
  for (CatalogEntry& entry : change.altered) {
    const EntryPtr earlier = change.transaction->view().find(entry.id);
    const Located altered{change.transaction, change.transaction->alter(std::move(entry))};
    if (const std::optional<std::size_t> column = std::exchange(change.filled_column, std::nullopt)) {
      fill_column(altered, *column, std::move(*change.rows), statement);
    }
    validate_rows(altered, earlier->table, statement, [](const Error& error) { throw error; });
  }
}

}  // namespace

Result run(BoundDefinition& change, const StatementRun& statement) {
  for (const EntryId id : change.dropped) change.transaction->drop(id);
  alter_entries(change, statement);
  if (change.created) {
    const Located created{change.transaction, change.transaction->create(std::move(*change.created))};
    if (change.rows) return statement.count(insert_rows(created, std::move(*change.rows), statement));
  }
  return change.reports_count ? statement.count(std::nullopt) : statement.success();
}

}  // namespace tiercel
