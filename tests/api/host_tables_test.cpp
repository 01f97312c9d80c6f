#include "host_fixture.h"

namespace tiercel {
namespace {

// Its rows come from a query of another database, and it notes what it is asked for.
struct Producer {
  explicit Producer(std::string sql) : sql(std::move(sql)) {}

  tiercel_arrow_producer callbacks() {
    return {.context = this,
            .get_schema = [](void* self, ArrowSchema* out) -> tiercel_error* {
              *out = of(self).source.prepare(of(self).sql).schema().take();
              return nullptr;
            },
            .scan =
                [](void* self, const tiercel_scan_request* request, ArrowArrayStream* out) {
                  return tiercel_query_arrow(of(self).source.handle(), of(self).note(*request).c_str(), out);
                },
            .destroy = [](void* self) { ++of(self).destroyed; }};
  }
  static Producer& of(void* self) { return *static_cast<Producer*>(self); }

  // Returns a query that does all that the request allows.
  std::string note(const tiercel_scan_request& request) {
    constexpr const char* kOperators[] = {" IN ", " <> ", " < ", " <= ", " > ", " >= ", " IS NOT NULL", " IS NULL"};
    asked = "SELECT ";
    for (const std::size_t column : std::span(request.columns, request.column_count))
      asked += "c" + std::to_string(column) + ", ";
    asked += "FROM rows WHERE true";
    for (const tiercel_filter& filter : std::span(request.filters, request.filter_count)) {
      asked += " AND c" + std::to_string(filter.column) + kOperators[filter.comparison];
      for (std::int64_t i = 0; filter.values != nullptr && i < filter.values->length; ++i) {
        Statement text = source.prepare("SELECT ?");
        text.bind_arrow(1, *filter.schema, *filter.values, static_cast<std::size_t>(i));
        asked += (i == 0 ? "('" : ", '") + text.query().value<std::string>() + "'";
      }
      asked += filter.values != nullptr ? ")" : "";
    }
    return "WITH rows AS (" + sql + ") " + asked;
  }

  Connection source = Database().connect();
  std::string sql;
  std::string asked;
  int destroyed = 0;
};

class HostTableTest : public HostFixture {
 protected:
  ArrowStream stream(std::string_view sql) { return other_.query_arrow(sql); }

  Connection other_ = Database().connect();
};

TEST_F(HostTableTest, ATableBelongsToItsConnectionAndHidesAnother) {
  connection_.execute("CREATE TABLE t (x INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)");
  Statement lookup = connection_.prepare("SELECT x FROM t WHERE x = ?");
  for (int run = 0; run < 3; ++run) EXPECT_EQ(lookup.query(1).rows<int>().to_vector().size(), 1U);
  connection_.register_table("T", stream("SELECT 1 x, range, [{a: range}] nested FROM range(300000)").get());
  EXPECT_EQ(lookup.query(1).rows<int>().to_vector().size(), 300'000U);
  EXPECT_EQ(answer("SELECT count(*), sum(a.nested[1].a) FROM t a JOIN t b USING (range) WHERE b.range < 10"), "10 45");
  EXPECT_EQ(answer("FROM main.t"), "1");
  EXPECT_EQ(database_.connect().query("FROM t").value<int>(), 1);
  EXPECT_TRUE(fails("DELETE FROM t", "read_only"));

  Result open = connection_.query("SELECT range FROM t");
  connection_.unregister("t");
  EXPECT_EQ(open.rows<int>().to_vector().size(), 300'000U);
  EXPECT_EQ(answer("FROM t"), "1");
  EXPECT_EQ(code_of(tiercel_unregister(connection_.handle(), "t")), TIERCEL_ERROR_UNKNOWN_TABLE);
}

TEST_F(HostTableTest, AStreamIsReadOnceAndOnlyAsFarAsNeeded) {
  connection_.register_stream("s", stream("FROM range(1000000000000)").get());
  EXPECT_EQ(answer("SELECT column_type FROM (DESCRIBE s)"), "BIGINT");
  EXPECT_EQ(answer("FROM s LIMIT 2 OFFSET 2000000"), "2000000; 2000001");
  EXPECT_TRUE(fails("FROM s", "already been read"));
}

TEST_F(HostTableTest, AStreamMayBeLargerThanMemory) {
  other_.execute("SET memory_limit = '64MB'");
  connection_.execute("SET memory_limit = '64MB'");
  connection_.register_stream("s", stream("SELECT range, repeat('x', 1000) || range wide FROM range(200000)").get());
  EXPECT_EQ(answer("SELECT count(*), max(length(wide)) FROM s"), "200000 1006");
}

TEST_F(HostTableTest, AProducerThatUsesTheRequestGivesTheSameAnswers) {
  Producer producer(
      "SELECT range c0, nullif(range % 5, 0)::VARCHAR c1, if(range = 7, 'nan', range / 4) c2, "
      "DATE '2020-01-01' + range::INTEGER c3 FROM range(5000)");
  connection_.execute("CREATE TABLE t AS " + producer.sql);
  connection_.register_producer("p", producer.callbacks());
  EXPECT_EQ(answer("SELECT c1 FROM p WHERE c0 = 6"), "1");
  EXPECT_EQ(producer.asked, "SELECT c0, c1, FROM rows WHERE true AND c0 IN ('6')");
  EXPECT_EQ(answer("SELECT count(*) FROM p WHERE c2 > 1e9"), "1");
  EXPECT_EQ(producer.asked, "SELECT c2, FROM rows WHERE true");  // The NaN would fail a producer's comparison.
  for (const std::string condition :
       {"true", "c0 > 10 AND c0 < 4000", "c1 IS NULL", "c1 IN ('1', '3')", "c1 <> '2'", "c1 >= '2' AND c2 <= 99.5",
        "c1 LIKE '4%'", "c3 < DATE '2021-01-01'", "c0 IN (SELECT 3 * range FROM range(9))"}) {
    const auto from = [&](const std::string& table) {
      return answer("SELECT count(*), sum(c0) FROM " + table + " WHERE " + condition);
    };
    EXPECT_EQ(from("p"), from("t")) << producer.asked;
  }
  EXPECT_EQ(answer("SELECT c0 FROM p ORDER BY c3 DESC LIMIT 2"), "4999; 4998");
  connection_.unregister("p");
  EXPECT_EQ(producer.destroyed, 1);
}

TEST_F(HostTableTest, AReplacementScanComesLast) {
  Producer producer("SELECT 7 c0");
  const tiercel_replacement_scan scan{
      .context = &producer, .find = [](void* self, const char* name, tiercel_arrow_producer* out) -> tiercel_error* {
        if (std::string_view(name) == "secret") return tiercel_error_new(TIERCEL_ERROR_PERMISSION, "keep out");
        if (name[0] == 'F') *out = Producer::of(self).callbacks();
        return nullptr;
      }};
  ASSERT_EQ(code_of(tiercel_set_replacement_scan(connection_.handle(), &scan)), TIERCEL_OK);
  EXPECT_EQ(answer("CREATE TABLE Frame AS SELECT Frame.c0 + 1 FROM Frame; FROM Frame"), "8");
  EXPECT_EQ(producer.destroyed, 1);
  EXPECT_TRUE(fails("FROM secret", "permission: keep out"));
  EXPECT_TRUE(fails("FROM other", "unknown_table"));
  ASSERT_EQ(code_of(tiercel_set_replacement_scan(connection_.handle(), nullptr)), TIERCEL_OK);
  EXPECT_TRUE(fails("FROM Fresh", "unknown_table"));
}

TEST_F(HostTableTest, MisuseIsAnError) {
  Producer producer("SELECT 1 c0");
  tiercel_arrow_producer callbacks = producer.callbacks();
  EXPECT_EQ(code_of(tiercel_register_producer(nullptr, "p", &callbacks)), TIERCEL_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(code_of(tiercel_register_producer(connection_.handle(), nullptr, &callbacks)),
            TIERCEL_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(producer.destroyed, 2);
  ArrowArrayStream released{};
  EXPECT_THROW(connection_.register_table("t", &released), Error);
  EXPECT_THROW(connection_.register_stream("t", nullptr), Error);

  callbacks.scan = [](void* self, auto*, ArrowArrayStream* out) {
    return tiercel_query_arrow(Producer::of(self).source.handle(), "SELECT 'text'", out);
  };
  connection_.register_producer("p", callbacks);
  EXPECT_TRUE(fails("FROM p", "whose schema says INTEGER"));
  callbacks.scan = [](void*, auto*, auto*) -> tiercel_error* { return nullptr; };
  connection_.register_producer("p", callbacks);
  EXPECT_TRUE(fails("FROM p", "released"));
  connection_.unregister("p");
}

TEST_F(HostTableTest, MalformedNestedArraysAreErrors) {
  static constexpr std::int32_t kBadOffsets[][2] = {{-1, 1}, {1, 0}, {0, 99}};
  static constexpr std::int8_t kBadTag = 9;
  using Damage = std::function<void(ArrowSchema&, ArrowArray&)>;
  std::vector<std::pair<const char*, Damage>> damages = {
      {"[1]", [](auto& schema, auto&) { schema.n_children = 0; }},
      {"[1]", [](auto& schema, auto&) { schema.children[0] = &schema; }},
      {"[1]", [](auto& schema, auto&) { schema.format = "+m"; }},
      {"[1]", [](auto&, auto& array) { array.children = nullptr; }},
      {"[1]", [](auto&, auto& array) { array.buffers[1] = nullptr; }},
      {"[1]::INTEGER[1]", [](auto& schema, auto&) { schema.format = "+w:2"; }},
      {"{a: 1}", [](auto&, auto& array) { array.offset = 1; }},
      {"{a: 1}", [](auto&, auto& array) { array.children[0] = nullptr; }},
      {"union_value(a := 1)", [](auto&, auto& array) { array.buffers[0] = &kBadTag; }},
      {"union_value(a := 1)", [](auto& schema, auto&) { schema.format = "+us:0,1"; }},
      {"union_value(a := 1)", [](auto& schema, auto&) { schema.format = "+ud:0"; }},
  };
  for (const auto& offsets : kBadOffsets) {
    damages.emplace_back("MAP {1: 2}", [&](auto&, auto& array) { array.buffers[1] = offsets; });
  }
  Statement echo = connection_.prepare("SELECT ?");
  for (const auto& [sql, damage] : damages) {
    ArrowValue value = other_.query(std::string("SELECT ") + sql).value<ArrowValue>();
    EXPECT_EQ(echo.query(value).value<std::string>(), answer(std::string("SELECT ") + sql));
    damage(*value.schema.get(), *value.array.get());
    EXPECT_THROW(echo.bind(1, value), Error) << sql;
  }
}

TEST_F(HostTableTest, StatementsDescribeThemselvesWithoutHarmingATransaction) {
  connection_.execute("BEGIN; CREATE TABLE t (id UUID)");
  EXPECT_THROW(connection_.prepare("FROM missing").schema(), Error);
  Statement insert = connection_.prepare("INSERT INTO t VALUES ($Id)");
  EXPECT_EQ(code_of(tiercel_bind_cast(insert.handle(), 1, "nonsense", "1", 1)), TIERCEL_ERROR_UNKNOWN_TYPE);
  EXPECT_EQ(insert.kind(), TIERCEL_STATEMENT_CHANGE);
  EXPECT_EQ(insert.schema()->n_children, 0);
  EXPECT_STREQ(tiercel_parameter_name(insert.handle(), 1), "id");
  const Uuid id{{0xf1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0xa0}};
  EXPECT_EQ(insert.query(id).changed_rows(), 1);
  EXPECT_TRUE(connection_.in_transaction());
  EXPECT_EQ(answer("COMMIT; FROM t"), "f1020304-0506-0708-090a-0b0c0d0e0fa0");
  EXPECT_EQ(connection_.query("FROM t").value<Uuid>(), id);
  EXPECT_STREQ(tiercel_stream_type_name(connection_.query_arrow("FROM t").get(), 0), "UUID");
}

}  // namespace
}  // namespace tiercel
