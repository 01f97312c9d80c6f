#include "api/run_statement.h"

#include <optional>

#include "binder/binder.h"
#include "execution/write/table_writer.h"
#include "optimizer/optimizer.h"
#include "plan/explain.h"

namespace tiercel {
namespace {

struct WrittenRows {
  std::vector<RowGroupPtr> row_groups;
  std::uint64_t count = 0;
};

QueryPlan& plan_of(BoundQuery& query) { return query.plan; }
QueryPlan& plan_of(BoundCreateTable& create) { return *create.rows; }
QueryPlan& plan_of(BoundInsert& insert) { return insert.rows; }

// One call operator for each kind of bound statement.
class StatementRunner {
 public:
  explicit StatementRunner(std::shared_ptr<const StatementScope> scope) : scope_(std::move(scope)) {}

  Result operator()(BoundQuery& query) const {
    return {database().memory(), std::make_unique<Execution>(scope_, std::move(query.plan))};
  }

  Result operator()(BoundCreateTable& create) const {
    if (!should_create(*scope_->catalog, create.name, false, create.on_existing)) return count(std::nullopt);
    CatalogEntry entry{.name = create.name,
                       .table = Table::create(create.schema, scope_->memory()),
                       .column_rules = std::move(create.column_rules)};
    std::optional<std::uint64_t> row_count;
    if (create.rows) {
      WrittenRows rows = write(std::move(*create.rows), entry);
      entry.table = entry.table->append(std::move(rows.row_groups));
      row_count = rows.count;
    }
    return count(publish(std::move(entry), create.on_existing) ? row_count : std::nullopt);
  }

  Result operator()(BoundInsert& insert) const {
    const CatalogEntry& target = *insert.target;
    WrittenRows rows = write(std::move(insert.rows), target);
    database().catalog().commit(
        [&](CatalogSnapshot& catalog) { catalog.append(target.name, target.id, std::move(rows.row_groups)); });
    return count(rows.count);
  }

  Result operator()(BoundCreateView& create) const {
    publish(std::move(create.view), create.on_existing);
    return count(std::nullopt);
  }

  Result operator()(BoundDrop& drop) const {
    database().catalog().commit([&](CatalogSnapshot& catalog) {
      if (should_drop(catalog, drop)) catalog.drop(drop.name);
    });
    return success();
  }

  Result operator()(BoundSet& set) const {
    SourceSpan culprit = set.name_span;
    try {
      const Setting& setting = find_setting(set.name);
      if (set.value) culprit = set.value_span;
      if (set.value && set.value->is_null()) throw Error(ErrorCode::kInvalidArgument, "{} cannot be NULL", set.name);
      database().set(setting, set.value ? set.value->to_string() : setting.default_text());
    } catch (Error& error) {
      error.at(culprit);
      throw;
    }
    return success();
  }

  // An in-memory database has nothing to write out.
  Result operator()(BoundCheckpoint& /*checkpoint*/) const { return success(); }

  Result operator()(BoundExplain& statement) const {
    QueryPlan& plan = std::visit([](auto& subject) -> QueryPlan& { return plan_of(subject); }, statement.subject);
    if (!statement.analyze) {
      optimize(plan, scope_->settings().optimizations, scope_->memory());
      return plan_text("physical_plan", explain(plan));
    }
    if (!std::holds_alternative<BoundQuery>(statement.subject)) {
      throw Error(ErrorCode::kUnsupported, "EXPLAIN ANALYZE of a statement that writes is not supported")
          .hint("analyze its SELECT alone");
    }
    Execution execution(scope_, std::move(plan), /*profiling=*/true);
    const PlanProfile profile = execution.executor().analyze();
    return plan_text("analyzed_plan", explain(execution.plan(), &profile));
  }

 private:
  Database& database() const { return *scope_->database; }

  WrittenRows write(QueryPlan plan, const CatalogEntry& target) const {
    std::vector<bool> not_null;
    for (const ColumnRules& rules : target.column_rules) not_null.push_back(rules.not_null);
    Execution execution(scope_, std::move(plan));
    const std::unique_ptr<TableWriter> writer =
        make_table_writer(target.name, target.table->schema(), std::move(not_null), execution.context());
    execution.executor().run(*writer);
    execution.context().check_interrupt();
    return {writer->take_row_groups(), writer->row_count()};
  }

  // False if the name is taken and the statement said IF NOT EXISTS.
  bool publish(CatalogEntry entry, OnExisting on_existing) const {
    bool created = false;
    database().catalog().commit([&](CatalogSnapshot& catalog) {
      created = should_create(catalog, entry.name, entry.is_view(), on_existing);
      if (created) catalog.create(std::move(entry));
    });
    return created;
  }

  Result count(std::optional<std::uint64_t> row_count) const {
    std::vector<Value> row;
    if (row_count) row.push_back(Value::bigint(static_cast<std::int64_t>(*row_count)));
    return {database().memory(), TIERCEL_RESULT_STATUS, {{"Count", TypeId::kBigInt}}, std::move(row)};
  }

  Result success() const { return {database().memory(), TIERCEL_RESULT_STATUS, {{"Success", TypeId::kBoolean}}}; }

  Result plan_text(std::string key, std::string text) const {
    return {database().memory(),
            TIERCEL_RESULT_PLAN,
            {{"explain_key", TypeId::kVarchar}, {"explain_value", TypeId::kVarchar}},
            {Value::varchar(std::move(key)), Value::varchar(std::move(text))}};
  }

  std::shared_ptr<const StatementScope> scope_;
};

}  // namespace

Result run_statement(const Statement& statement, std::span<const Value> parameters,
                     const std::shared_ptr<Database>& database, const InterruptFlag& interrupted) {
  const auto scope = std::make_shared<const StatementScope>(database, interrupted);
  BoundStatement bound = tiercel::bind(statement, {.catalog = *scope->catalog,
                                                   .functions = builtin_functions(),
                                                   .memory = scope->memory(),
                                                   .parameters = parameters,
                                                   .enable_external_access = scope->settings().enable_external_access,
                                                   .default_null_order = scope->settings().default_null_order});
  return std::visit(StatementRunner(scope), bound);
}

}  // namespace tiercel
