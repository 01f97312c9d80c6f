// Every version must open the database in tests/data/format_1, and find in it what its script put there.
//
// Once a format is released, its fixture never changes. Until then, this writes it anew, from the project's root:
//   build/release/api_test --gtest_also_run_disabled_tests --gtest_filter=FormatFixture.DISABLED_Write
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "faults/processes.h"
#include "tiercel/tiercel.hpp"

namespace {

const std::filesystem::path kFolder = "tests/data/format_1";

std::string read_script() {
  std::ostringstream script;
  script << std::ifstream(kFolder / "make.sql").rdbuf();
  return script.str();
}

void copy_fixture(const std::filesystem::path& from, const std::filesystem::path& to) {
  for (const char* name : {"fixture.db", "fixture.db.wal"}) {
    std::filesystem::copy_file(from / name, to / name, std::filesystem::copy_options::overwrite_existing);
  }
}

// A line for the columns' types, and one for each row.
std::string dump(tiercel::Connection& connection, const std::string& table) {
  tiercel::Result result = connection.query("FROM " + table + " ORDER BY ALL");
  const std::vector<tiercel::Column> columns = result.columns();
  std::string text;
  for (const tiercel::Column& column : columns) text += column.name + " " + column.type_name + ";";
  for (const tiercel::Row row : result) {
    text += "\n";
    for (std::size_t i = 0; i < columns.size(); ++i)
      text += row.get<std::optional<std::string>>(i).value_or("NULL") + ";";
  }
  return text;
}

class FormatFixture : public testing::Test {
 protected:
  tiercel::Connection open() const { return tiercel::Database(folder_.file("fixture.db")).connect(); }
  tiercel::Connection open_copy() const {
    copy_fixture(kFolder, folder_.file(""));
    return open();
  }

  tiercel::test::ScratchFolder folder_;
};

TEST_F(FormatFixture, DISABLED_Write) {
  tiercel::Connection connection = open();
  connection.execute(read_script());
  copy_fixture(folder_.file(""), kFolder);  // While it is open, since closing empties the log.
}

TEST_F(FormatFixture, HasTheRowsOfItsScriptAlsoAfterACheckpoint) {
  tiercel::Connection expected = tiercel::Database().connect();
  expected.execute(read_script());
  const auto compare = [&](tiercel::Connection connection) {
    for (const char* table : {"every_type", "readings", "notes", "shop.customers", "shop.orders", "shop.totals"}) {
      EXPECT_TRUE(dump(connection, table) == dump(expected, table)) << table;
    }
    EXPECT_EQ(connection.query("SELECT count(*) FROM readings").value<int>(), 4979);
    EXPECT_EQ(dump(connection, "shop.totals"), "who VARCHAR;total HUGEINT;\nAda;16;\nGrace;7;");
    connection.execute("CHECKPOINT");
  };
  compare(open_copy());
  compare(open());
}

TEST_F(FormatFixture, KeepsItsConstraintsAndItsSequence) {
  tiercel::Connection connection = open_copy();
  EXPECT_EQ(connection.query("INSERT INTO shop.orders (customer, amount) VALUES (2, 1) RETURNING number").value<int>(),
            130);
  for (const char* violation :
       {"shop.customers VALUES (1, 'Edsger')", "shop.customers VALUES (3, 'Ada')", "shop.customers VALUES (3, NULL)",
        "shop.orders VALUES (0, 9, 1)", "shop.orders VALUES (0, 1, 0)", "notes (id) VALUES (5)"}) {
    try {
      connection.execute(std::string("INSERT INTO ") + violation);
      ADD_FAILURE() << violation;
    } catch (const tiercel::Error& error) {
      EXPECT_EQ(error.code(), TIERCEL_ERROR_CONSTRAINT) << error.what();
    }
  }
  EXPECT_EQ(connection.query("SELECT amount FROM shop.orders WHERE number = 120").value<int>(), 11);
  connection.execute("DELETE FROM shop.customers WHERE id = 1; DROP INDEX shop.by_number");
  EXPECT_EQ(connection.query("SELECT count(*) FROM shop.orders").value<int>(), 2);
  EXPECT_THROW(connection.execute("FROM dropped"), tiercel::Error);
}

}  // namespace
