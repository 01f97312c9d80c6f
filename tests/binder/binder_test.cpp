// What SQL logic tests cannot see: names, positions and the shape of plans.
#include "binder/binder.h"

#include <gtest/gtest.h>

#include "common/memory_pool.h"

namespace tiercel {
namespace {

template <typename Operation>
void collect(const PlanNode& node, std::vector<const Operation*>& found) {
  if (const auto* operation = node.as<Operation>()) found.push_back(operation);
  for (const PlanPtr& input : node.inputs) collect(*input, found);
}

template <typename Operation>
std::vector<const Operation*> nodes_of(const QueryPlan& plan) {
  std::vector<const Operation*> found;
  collect(*plan.root, found);
  return found;
}

struct NoSettings final : SettingsReader {
  std::vector<std::string_view> setting_names() const override { return {}; }
  Value setting_value(std::string_view /*name*/) const override { return {}; }
  bool is_optimization_enabled(std::string_view /*name*/) const override { return true; }
};

class Binder : public testing::Test {
 protected:
  Binder() {
    const Located main = session_.schema_for_writing({}, false, write_);
    CatalogEntry entry{.schema = main.entry->id, .name = "t"};
    entry.table = {.columns = {{0, "a", TypeId::kInteger}, {1, "Delay", TypeId::kBigInt}}, .next_id = 2};
    main.transaction->create(entry);
  }

  // Without binding it, as if what it uses had changed since.
  void create_view(std::string name, std::string sql) {
    const Located main = session_.schema_for_writing({}, false, write_);
    main.transaction->create(
        {.kind = EntryKind::kView, .schema = main.entry->id, .name = std::move(name), .view = {std::move(sql)}});
  }

  QueryPlan plan(std::string_view sql, std::vector<Value> parameters = {}) {
    const BindContext context{session_, write_, builtin_functions(), memory_, settings_, parameters};
    return std::get<BoundQuery>(tiercel::bind(parse(sql).front(), context)).plan;
  }

  Error error_of(std::string_view sql) {
    try {
      plan(sql);
    } catch (const Error& error) {
      return error;
    }
    return Error(ErrorCode::kInternal, "it was accepted");
  }

  std::string_view marked(std::string_view sql) {
    const SourceSpan span = error_of(sql).span();
    return sql.substr(span.begin, span.end - span.begin);
  }

  // Of each join, from the root down.
  std::vector<bool> dependence(std::string_view sql) {
    const QueryPlan query = plan(sql);
    std::vector<bool> flags;
    for (const Join* join : nodes_of<Join>(query)) flags.push_back(join->dependent);
    return flags;
  }

  MemoryPool memory_;
  NoSettings settings_;
  Attachments attachments_{{}, memory_};
  Session session_{attachments_};
  Scheduler scheduler_{1};
  std::atomic<bool> interrupted_ = false;
  WriteContext write_{scheduler_, interrupted_};
};

using Names = std::vector<std::string>;

TEST_F(Binder, NamesResultColumns) {
  EXPECT_EQ(plan("SELECT T.delay, A + 1, a AS \"x y\", #1 FROM t").result_names,
            (Names{"Delay", "(A + 1)", "x y", "a"}));
  EXPECT_EQ(plan("SELECT count(*), SUM(a) FROM t").result_names, (Names{"count_star()", "sum(a)"}));
  EXPECT_EQ(plan("FROM (SELECT 1 a, 2 a, 3 A, 4 a_1)").result_names, (Names{"a", "a_1", "A_2", "a_1_1"}));
  EXPECT_EQ(plan("SELECT * RENAME (a AS b) FROM t").result_names, (Names{"b", "Delay"}));
  EXPECT_EQ(plan("SELECT *, range FROM range(1) n").result_names, (Names{"n", "range"}));
  EXPECT_EQ(plan("VALUES (1, 2)").result_names, (Names{"col0", "col1"}));
}

TEST_F(Binder, PointsAtTheMistake) {
  EXPECT_EQ(marked("SELECT avg(dealy) FROM t"), "dealy");
  EXPECT_EQ(marked("SELECT u.a FROM t"), "u");
  EXPECT_EQ(marked("SELECT 1 FROM t, missing m"), "missing");
  EXPECT_EQ(marked("SELECT 1 + lenght('a')"), "lenght");
  EXPECT_EQ(marked("SELECT 2 * (DATE '2020-01-01' * a) FROM t"), "(DATE '2020-01-01' * a)");
  EXPECT_EQ(marked("SELECT a + 1, t.a FROM t GROUP BY a + 1"), "t.a");
  EXPECT_EQ(marked("SELECT 1 FROM t WHERE a > 1 AND sum(a) > 1"), "sum(a)");
}

TEST_F(Binder, PointsAtTheUseOfABrokenView) {
  create_view("inside", "SELECT a FROM t WHERE gone > 1");
  create_view("outside", "FROM inside");
  EXPECT_EQ(marked("SELECT 1 FROM outside"), "outside");
  EXPECT_EQ(error_of("FROM outside").message(), "in view \"inside\": column \"gone\" does not exist");
}

TEST_F(Binder, MarksOnlyTheJoinWhoseLeftSideIsUsed) {
  using Flags = std::vector<bool>;
  EXPECT_EQ(dependence("FROM t WHERE a IN (SELECT a FROM t)"), Flags{false});
  EXPECT_EQ(dependence("FROM t u WHERE EXISTS (FROM t WHERE a = u.a)"), Flags{true});
  EXPECT_EQ(dependence("SELECT (SELECT (SELECT u.a) FROM t) FROM t u"), (Flags{true, false}));
  EXPECT_EQ(dependence("FROM t, (SELECT a + 1)"), Flags{true});
  EXPECT_EQ(dependence("FROM t, (SELECT a + 1 FROM t)"), Flags{false});
}

TEST_F(Binder, SharesACommonTableOnlyIfRepeatedAndUncorrelated) {
  EXPECT_EQ(nodes_of<Share>(plan("WITH c AS (FROM t) FROM c")).size(), 0);
  EXPECT_EQ(nodes_of<Share>(plan("WITH c AS NOT MATERIALIZED (FROM t) FROM c x, c y")).size(), 0);
  EXPECT_EQ(nodes_of<Share>(plan("SELECT (WITH c AS (SELECT a) SELECT 1 FROM c x, c y) FROM t")).size(), 0);
  const QueryPlan shared = plan("WITH c AS (FROM t) FROM c x, c y");
  EXPECT_EQ(nodes_of<Scan>(shared).size(), 1);
  EXPECT_EQ(nodes_of<SharedScan>(shared).size(), 2);
}

TEST_F(Binder, ComputesARepeatedAggregateOnce) {
  const QueryPlan query = plan("SELECT sum(a), sum(a) + 1, sum(DISTINCT a) FROM t HAVING sum(a) > 0 ORDER BY sum(t.a)");
  EXPECT_EQ(nodes_of<Aggregate>(query).front()->aggregates.size(), 2);
}

TEST_F(Binder, BindsParametersAsLiterals) {
  const QueryPlan query =
      plan("SELECT a + $2 FROM t LIMIT $1", {Value::bigint(7), Value::integral(TypeId::kInteger, 1)});
  EXPECT_EQ(query.columns[query.result[0]].type, TypeId::kInteger);
  EXPECT_EQ(nodes_of<Limit>(query).front()->count, 7);
  EXPECT_EQ(error_of("SELECT $1").code(), ErrorCode::kInvalidArgument);
}

TEST_F(Binder, ResolvesNamesAmongManyColumns) {
  constexpr int kColumns = 10'000;
  std::string definitions;
  std::string uses;
  for (int i = 0; i < kColumns; ++i) {
    definitions += fmt::format("a + {0} AS c{0}, ", i);
    uses += fmt::format("C{}, ", kColumns - 1 - i);
  }
  const QueryPlan query =
      plan(fmt::format("SELECT {0} FROM (SELECT {1} FROM t) GROUP BY {0} ORDER BY {0}", uses, definitions));
  ASSERT_EQ(query.result_names.size(), kColumns);
  EXPECT_EQ(query.result_names.back(), "c0");
}

TEST_F(Binder, RefusesExponentialExpansion) {
  std::string nested = "a";
  for (int i = 0; i < 60; ++i) nested = fmt::format("nullif({}, {})", nested, i);
  EXPECT_EQ(error_of("SELECT " + nested + " FROM t").code(), ErrorCode::kLimitExceeded);
}

}  // namespace
}  // namespace tiercel
