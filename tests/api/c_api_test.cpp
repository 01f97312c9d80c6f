#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <functional>

#include "tiercel/tiercel.h"

namespace {

bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

tiercel_code code_of(tiercel_error* error) {
  const tiercel_code code = tiercel_error_code(error);
  tiercel_error_free(error);
  return code;
}

void ok(tiercel_error* error) {
  EXPECT_EQ(error, nullptr) << tiercel_error_message(error);
  tiercel_error_free(error);
}

// Reads one BIGINT column. Returns the status that ended the stream.
int read_stream(ArrowArrayStream& stream, std::vector<std::int64_t>& values) {
  while (true) {
    ArrowArray batch;
    if (const int status = stream.get_next(&stream, &batch); status != 0 || batch.release == nullptr) return status;
    const auto* column = static_cast<const std::int64_t*>(batch.children[0]->buffers[1]);
    values.insert(values.end(), column, column + batch.length);
    batch.release(&batch);
  }
}

class CApi : public testing::Test {
 protected:
  void SetUp() override {
    ok(tiercel_open(":memory:", &database_));
    ok(tiercel_connect(database_, &connection_));
  }
  void TearDown() override {
    tiercel_disconnect(connection_);
    tiercel_close(database_);
  }

  // The first column's name and Arrow format, and its values.
  std::string describe(const char* sql) {
    ArrowArrayStream stream;
    ok(tiercel_query_arrow(connection_, sql, &stream));
    if (stream.release == nullptr) return "failed";
    ArrowSchema schema;
    EXPECT_EQ(stream.get_schema(&stream, &schema), 0);
    std::string text;
    if (schema.n_children != 0) text = std::string(schema.children[0]->name) + ":" + schema.children[0]->format;
    schema.release(&schema);
    std::vector<std::int64_t> values;
    EXPECT_EQ(read_stream(stream, values), 0);
    for (const std::int64_t value : values) text += " " + std::to_string(value);
    stream.release(&stream);
    return text;
  }

  tiercel_database* database_ = nullptr;
  tiercel_connection* connection_ = nullptr;
};

TEST_F(CApi, EachKindOfStatementHasItsResult) {
  EXPECT_EQ(describe("CREATE TABLE t (x BIGINT)"), "Count:l");
  EXPECT_EQ(describe("INSERT INTO t VALUES (4), (5)"), "Count:l 2");
  EXPECT_EQ(describe("CREATE TABLE u AS FROM range(7)"), "Count:l 7");
  EXPECT_EQ(describe("CREATE TABLE IF NOT EXISTS u AS FROM range(9)"), "Count:l");
  EXPECT_EQ(describe("CREATE VIEW v AS FROM t; FROM v"), "x:l 4 5");
  EXPECT_EQ(describe("FROM t WHERE x > 9"), "x:l");
  for (const char* sql : {"DROP VIEW v", "SET threads = 3", "RESET threads", "CHECKPOINT"}) {
    EXPECT_EQ(describe(sql), "Success:b");
  }
  EXPECT_EQ(describe(" ; -- nothing"), "");
}

TEST_F(CApi, AnErrorHasACodeAPositionAndAHint) {
  const std::string sql = "CREATE TABLE flights (delay INT); SELECT dealy FROM flights";
  tiercel_error* error = tiercel_query(connection_, sql.c_str(), nullptr);
  EXPECT_EQ(tiercel_error_code(error), TIERCEL_ERROR_UNKNOWN_COLUMN);
  EXPECT_PRED2(mentions, tiercel_error_message(error), "unknown_column: ");
  EXPECT_PRED2(mentions, tiercel_error_hint(error), "delay");
  std::size_t begin = 0;
  std::size_t end = 0;
  EXPECT_TRUE(tiercel_error_position(error, &begin, &end));
  EXPECT_EQ(sql.substr(begin, end - begin), "dealy");
  tiercel_error_free(error);
}

TEST(CApiCodes, KeepTheirNumbers) {
  std::string names;
  for (int code = 0; code <= 27; ++code) names += tiercel_code_name(static_cast<tiercel_code>(code)) + std::string(" ");
  EXPECT_EQ(names,
            "ok syntax unknown_table unknown_column unknown_function unknown_type unknown_setting ambiguous_name "
            "already_exists type_mismatch invalid_query invalid_argument conversion out_of_range division_by_zero "
            "cardinality constraint conflict read_only permission io corrupt_file unsupported limit_exceeded "
            "out_of_memory interrupted internal unknown ");
}

TEST_F(CApi, NullArgumentsAreErrors) {
  tiercel_database* database = database_;
  tiercel_connection* connection = connection_;
  tiercel_statement* statement = nullptr;
  tiercel_result* result = nullptr;
  ArrowArrayStream stream;
  ok(tiercel_prepare(connection_, "SELECT ?", &statement));
  ok(tiercel_query(connection_, "SELECT 1", &result));
  const char* const names[] = {"threads"};
  bool flag = false;
  std::size_t size = 0;
  for (tiercel_error* error : {
           tiercel_open(nullptr, &database),
           tiercel_open(":memory:", nullptr),
           tiercel_open_with("", names, nullptr, 1, &database),
           tiercel_connect(nullptr, &connection),
           tiercel_connect(database_, nullptr),
           tiercel_query_arrow(nullptr, "SELECT 1", &stream),
           tiercel_query_arrow(connection_, nullptr, &stream),
           tiercel_query_arrow(connection_, "SELECT 1", nullptr),
           tiercel_query(connection_, nullptr, nullptr),
           tiercel_split_script("", 0, nullptr, nullptr, &size),
           tiercel_prepare(connection_, "SELECT 1", nullptr),
           tiercel_parameter_number(statement, nullptr, &size),
           tiercel_bind_int64(nullptr, 1, 1),
           tiercel_bind_text(statement, 1, nullptr, 3),
           tiercel_execute(nullptr, nullptr),
           tiercel_execute_arrow(statement, nullptr),
           tiercel_next_row(nullptr, &flag),
           tiercel_next_row(result, nullptr),
           tiercel_get_boolean(nullptr, 0, &flag),
           tiercel_get_int64(result, 0, nullptr),
       }) {
    EXPECT_EQ(code_of(error), TIERCEL_ERROR_INVALID_ARGUMENT);
  }
  EXPECT_EQ(database, nullptr);
  EXPECT_EQ(connection, nullptr);
  EXPECT_EQ(stream.release, nullptr);
  tiercel_result_free(result);
  tiercel_statement_free(statement);

  EXPECT_EQ(tiercel_column_count(nullptr), 0U);
  EXPECT_EQ(tiercel_column_name(nullptr, 0), nullptr);
  EXPECT_STREQ(tiercel_error_message(nullptr), "");
  tiercel_interrupt(nullptr);
  tiercel_result_free(nullptr);
  tiercel_statement_free(nullptr);
  tiercel_disconnect(nullptr);
  tiercel_close(nullptr);
}

TEST_F(CApi, AValueNeedsACurrentRow) {
  tiercel_result* result = nullptr;
  ok(tiercel_query(connection_, "SELECT 7", &result));
  std::int64_t value = 0;
  bool has_row = false;
  EXPECT_EQ(code_of(tiercel_get_int64(result, 0, &value)), TIERCEL_ERROR_INVALID_ARGUMENT);
  ok(tiercel_next_row(result, &has_row));
  ok(tiercel_get_int64(result, 0, &value));
  EXPECT_EQ(value, 7);
  EXPECT_EQ(code_of(tiercel_get_int64(result, 1, &value)), TIERCEL_ERROR_INVALID_ARGUMENT);
  for (int again = 0; again < 2; ++again) {
    ok(tiercel_next_row(result, &has_row));
    EXPECT_FALSE(has_row);
    EXPECT_EQ(code_of(tiercel_get_int64(result, 0, &value)), TIERCEL_ERROR_INVALID_ARGUMENT);
  }
  tiercel_result_free(result);
}

TEST_F(CApi, AnEarlyErrorIsReturnedAndALateOneComesThroughTheStream) {
  ArrowArrayStream stream;
  EXPECT_EQ(code_of(tiercel_query_arrow(connection_, "SELECT 1 // range FROM range(9)", &stream)),
            TIERCEL_ERROR_DIVISION_BY_ZERO);

  ok(tiercel_query_arrow(connection_, "SELECT range + 1 // (range - 30000000) FROM range(31000000)", &stream));
  ASSERT_NE(stream.release, nullptr);
  std::vector<std::int64_t> values;
  for (int again = 0; again < 2; ++again) {
    EXPECT_EQ(read_stream(stream, values), EINVAL);
    EXPECT_PRED2(mentions, stream.get_last_error(&stream), "division_by_zero");
  }
  EXPECT_TRUE(std::is_sorted(values.begin(), values.end()));
  stream.release(&stream);
  EXPECT_EQ(describe("SELECT 1::BIGINT AS one"), "one:l 1");
}

TEST_F(CApi, AnInterruptEndsAnOpenStream) {
  ArrowArrayStream stream;
  ok(tiercel_query_arrow(connection_, "FROM range(1000000000000)", &stream));
  tiercel_interrupt(connection_);
  EXPECT_EQ(describe("SELECT 1::BIGINT AS one"), "one:l 1");
  std::vector<std::int64_t> values;
  EXPECT_EQ(read_stream(stream, values), ECANCELED);
  EXPECT_PRED2(mentions, stream.get_last_error(&stream), "interrupt");
  stream.release(&stream);
}

TEST(CApiLifetimes, HandlesAreReleasedInAnyOrder) {
  std::array<std::size_t, 5> order = {0, 1, 2, 3, 4};
  do {
    tiercel_database* database = nullptr;
    tiercel_connection* connection = nullptr;
    tiercel_statement* statement = nullptr;
    tiercel_result* result = nullptr;
    ArrowArrayStream stream;
    ArrowArray batch;
    ok(tiercel_open("", &database));
    ok(tiercel_connect(database, &connection));
    ok(tiercel_query(connection, "CREATE TABLE t AS SELECT range, 'a long piece of text' FROM range(300)", nullptr));
    ok(tiercel_prepare(connection, "FROM t", &statement));
    ok(tiercel_execute(statement, &result));
    ok(tiercel_execute_arrow(statement, &stream));
    ASSERT_EQ(stream.get_next(&stream, &batch), 0);

    const auto read_and_free_result = [&] {
      bool has_row = false;
      const char* text = nullptr;
      ok(tiercel_next_row(result, &has_row));
      ok(tiercel_get_text(result, 1, &text, nullptr));
      EXPECT_STREQ(text, "a long piece of text");
      tiercel_result_free(result);
    };
    const auto run_and_free_statement = [&] {
      ok(tiercel_execute(statement, nullptr));
      tiercel_statement_free(statement);
    };
    const std::function<void()> releases[] = {[&] { tiercel_close(database); }, [&] { tiercel_disconnect(connection); },
                                              [&] { stream.release(&stream); }, read_and_free_result,
                                              run_and_free_statement};
    for (const std::size_t step : order) releases[step]();
    EXPECT_EQ(static_cast<const std::int64_t*>(batch.children[0]->buffers[1])[299], 299);
    batch.release(&batch);
  } while (std::next_permutation(order.begin(), order.end()));
}

}  // namespace
