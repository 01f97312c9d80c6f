// What read_csv() works out by itself.
#include <fmt/format.h>

#include <random>

#include "common/spool.h"
#include "formats/csv/csv_numbers.h"
#include "formats/csv/csv_plain_values.h"
#include "formats/csv/csv_times.h"
#include "formats/type_widening.h"
#include "source_reading.h"

namespace tiercel {
namespace {

using testing::IsSubstring;
using Cases = std::vector<std::pair<std::string, std::string>>;

// "a BIGINT: 1|2; b VARCHAR: x|y", or the error.
std::string table_in(std::string_view bytes, std::vector<NamedArgument> options = {}, TypeGuesses* guesses = nullptr) {
  MemoryPool memory;
  Spool spool;
  SourceContext context = local_context(memory);
  context.spool = &spool;
  context.guesses = guesses;
  const ScratchFile file(".csv", bytes);
  std::vector<std::string> columns;
  try {
    const auto source =
        table_function_for_file(file.path())->open({{Value::varchar(file.path())}, std::move(options)}, context);
    for (const TextColumn& values : read_as_text(*source, memory)) {
      const Field& field = source->schema()[columns.size()];
      columns.push_back(fmt::format("{} {}: {}", field.name, field.type.name(), fmt::join(values, "|")));
    }
  } catch (const Error& error) {
    return error.render("");
  }
  return fmt::format("{}", fmt::join(columns, "; "));
}

// Of values that are separated by |.
std::string column_of(std::string values) {
  std::ranges::replace(values, '|', '\n');
  return table_in("sep=\t\nx\n" + values).substr(2);
}

TEST(CsvInference, SavedFormsReadLikeTheCleanOne) {
  for (const char* bytes : {
           "id,item,price\n1,cup,2.5\n2,jar,1200\n",
           "\xef\xbb\xbfid,item,price\r\n1,cup,2.5\r2,jar,1200",
           "id;item;price\n1;cup;2,5\n2;jar;1.200\n",
           "id|item|price\n\n1|cup|2,50\n   \n2|jar|1\u00a0200\n\n",
           "id\titem\tprice\n1\tcup\t 2.5 \n2\tjar\t1,200.00\n\x1a",
           "id, item, price\n1, \"cup\", 2.5\n2, jar ,\"1,200\"\n",
           "\"id\",\"item\",\"price\"\n\"1\",\"cup\",\"2.5\"\n\"2\",\"jar\",\"1.2e3\"\n\"\",\"\",\"\"\n",
           "'id','item','price'\n1,'cup',2.5\n2,'jar',1200\n",
           "\"sep=~\"\nid~item~price\n1~cup~2.5\n2~jar~1200\n",
           "id,item,price,\n1,cup,2.5,\n2,jar,1200,\n",
           "id,item,price,,\n1,cup,2.5\n2,jar,1200\n",
           "id,item,price\n1,cup,2.5,\n2,jar,1200,\n",
           "id,item,price\r\n1,cup,2.5\r\n2,jar,1200\r\n,,\r\n,,\r\n",
           "Stock, as of May\n\nid;item;price\n1;cup;2.5\n2;jar;1200\n",
           "# Exported: Monday, 4 March, noon\n# By: hand\nid,item,price\n1,cup,2.5\n2,jar,1200\n",
           ",,\nDetails,,Values\nid,item,price\n1,cup,2.5\n2,jar,1200\n",
           "Stock,,\nDate:,2024-01-31,\nid,item,price\n1,cup,2.5\n2,jar,1200\n",
           "Stock,,\nDate,2024-01-31,\nBy,Ann,\n,,\nid,item,price\n1,cup,2.5\n2,jar,1200\n",
           "Stock list,,\nBy,Ann,\n,,\nid,item,price\n1,cup,2.5\n2,jar,1200\n",
           "By,Ann,\nAt,9,\nOf,3,\n,,\n,,\nid,item,price\n1,cup,2.5\n2,jar,1200\n",
           "2024,,\n,,\nid,item,price\n1,cup,2.5\n2,jar,1200\n",
           "\xef\xbb\xbf\xef\xbb\xbfid,item,price\n1,cup,2.5\n2,jar,1200\n",
       }) {
    EXPECT_EQ(table_in(bytes), "id BIGINT: 1|2; item VARCHAR: cup|jar; price DOUBLE: 2.5|1200.0") << bytes;
  }
}

TEST(CsvInference, TellsTitlesHeadersAndData) {
  for (const auto& [bytes, table] : Cases{
           {"Staff list\nname,city\nAnn,Leeds\n", "name VARCHAR: Ann; city VARCHAR: Leeds"},
           {"Staff,\n,\nname,city\nAnn,Leeds\n", "name VARCHAR: Ann; city VARCHAR: Leeds"},
           {"Account,123\nOwner,Ann\n\nitem,n\ncup,4\n", "item VARCHAR: cup; n BIGINT: 4"},
           {"a,,\nx,y,z\np,q,r\n", "a VARCHAR: x|p; column1 VARCHAR: y|q; column2 VARCHAR: z|r"},
           {"\"1\"\n1\n", "1 BIGINT: 1"},
           {"\"1,234.5\"\n567\n", "column0 DOUBLE: 1234.5|567.0"},
           {"\n1\n", "column0 BIGINT: NULL|1"},
           {std::string(100'000, '\n') + "a,b\n1,2\n", "a BIGINT: 1; b BIGINT: 2"},
           {"#name,city\nAnn,Leeds\nBo,York\n", "#name VARCHAR: Ann|Bo; city VARCHAR: Leeds|York"},
           {"region,2023,2024\nNorth,4,5\n", "region VARCHAR: North; 2023 BIGINT: 4; 2024 BIGINT: 5"},
           {"Sales,,\n,,\nregion,2024,2023\nNorth,4,5\n", "region VARCHAR: North; 2024 BIGINT: 4; 2023 BIGINT: 5"},
           {"Sales,,\nid,name,2024\n1,a,5\n", "id BIGINT: 1; name VARCHAR: a; 2024 BIGINT: 5"},
           {"at,2024-01-31,2024-02-29\nx,4,5\n", "at VARCHAR: x; 2024-01-31 BIGINT: 4; 2024-02-29 BIGINT: 5"},
           {"Ann,1950,2000\nBo,4,5\n", "column0 VARCHAR: Ann|Bo; column1 BIGINT: 1950|4; column2 BIGINT: 2000|5"},
           {",0\n0,1.5\n", "column0 BIGINT: 0; 0 DOUBLE: 1.5"},
           {"0,1,label\n4,5,6\n", "0 BIGINT: 4; 1 BIGINT: 5; label BIGINT: 6"},
           {"\"1\",\"2\"\nx,y\n", "1 VARCHAR: x; 2 VARCHAR: y"},
           {"a,\"2024\"\nx,y\n", "a VARCHAR: x; 2024 VARCHAR: y"},
           {"\"1\",x\n\"2\",y\n", "column0 BIGINT: 1|2; column1 VARCHAR: x|y"},
           {"Name:,Town\nAnn,Ely\nBo,4\n", "Name: VARCHAR: Ann|Bo; Town VARCHAR: Ely|4"},
           {"7,oops\n8,5\n", "column0 BIGINT: 7|8; column1 VARCHAR: oops|5"},
           {"Stock list,\n,\nsku,n\n", "sku VARCHAR: ; n VARCHAR: "},
           {",,,\n,,sku,n\n,,A,1\n", "column0 VARCHAR: NULL; column1 VARCHAR: NULL; sku VARCHAR: A; n BIGINT: 1"},
           {"# By hand\n1,2\n3,4\n", "column0 BIGINT: 1|3; column1 BIGINT: 2|4"},
           {"# By hand\nn\n1\n", "n BIGINT: 1"},
           {"# of cups\n1\n", "# of cups BIGINT: 1"},
           {"Account:,Giro\n\nitem,n\ncup,4\n", "item VARCHAR: cup; n BIGINT: 4"},
           {"1,,\nx,y,z\n3,4,5\n", "column0 VARCHAR: 1|x|3; column1 VARCHAR: NULL|y|4; column2 VARCHAR: NULL|z|5"},
           {"1,n/a\n2,5\n", "column0 BIGINT: 1|2; column1 VARCHAR: n/a|5"},
           {"1,5;2,5\n3,5;4,5\n", "column0 DOUBLE: 1.5|3.5; column1 DOUBLE: 2.5|4.5"},
           {"full name\nLee, Ann\nRoy, Bo\n", "full name VARCHAR: Lee, Ann|Roy, Bo"},
           {"price\n1,5\n2,25\n", "price DOUBLE: 1.5|2.25"},
           {"a,b\n1,x\n,\n2, y\n", "a BIGINT: 1|NULL|2; b VARCHAR: x|NULL| y"},
           {"a,b\n\"x \\\"y\\\", z\",1\n", "a VARCHAR: x \"y\", z; b BIGINT: 1"},
           {"a\tb\n\"Big\" Al\t1\n", "a VARCHAR: \"Big\" Al; b BIGINT: 1"},
           {"\"a\",\"b\"\n\"\",\"1\"\n\"x\",\"\"\n", "a VARCHAR: NULL|x; b BIGINT: 1|NULL"},
           {"a;b\n0,5;1.200\n", "a DOUBLE: 0.5; b BIGINT: 1200"},
           {"a,b\n25/03/2024,01/04/2024\n", "a DATE: 2024-03-25; b DATE: 2024-04-01"},
           {std::string("\xfe\xff\0a\0\n\xd8\x3d\xde\0", 10), "a VARCHAR: \U0001F600"},
       }) {
    EXPECT_EQ(table_in(bytes), table) << bytes;
  }
}

// Whatever gaps, words and numbers follow a plain header, none of it is taken for a title or a later header.
TEST(CsvInference, NoRowBelowAHeaderIsPassedOver) {
  struct Kind {
    std::string header;
    std::vector<std::string> lines;
  };
  for (const auto& [header, lines] : {
           Kind{"key,value", {"", ",", "a,1", "b c,x", "d:,y", "e,"}},
           Kind{"key,value,note", {"", ",,", "a,1,2", "b c,x,y", "d,z,", "e,,"}},
       }) {
    for (std::size_t choice = 0; choice < 6 * 6 * 6; ++choice) {
      const std::string rows[] = {lines[choice % 6], lines[choice / 6 % 6], lines[choice / 36], lines[2]};
      const std::string bytes = fmt::format("{}\n{}\n", header, fmt::join(rows, "\n"));
      const std::string table = table_in(bytes);
      ASSERT_EQ(table, table_in(bytes, {{"skip", Value::bigint(0)}})) << bytes;
      ASSERT_TRUE(table.starts_with("key")) << bytes;
    }
  }
}

TEST(CsvInference, AStrayDelimiterDoesNotSplitOneColumn) {
  for (const std::string stray : {"stuck; called", "stuck;called", "stuck,called", "stuck\tcalled"}) {
    for (const std::string values :
         {"{0}|ok|ok", "ok|{0}|ok", "ok|ok|{0}", "ok|{1}|{0}|ok", "{1}|{0}", "ok|ok|{0}|{0}"}) {
      const std::string column = fmt::format(fmt::runtime(values), stray, "NULL");
      std::string bytes = fmt::format(fmt::runtime(values), stray, "");
      std::ranges::replace(bytes, '|', '\n');
      EXPECT_EQ(table_in("Shift remark\n" + bytes), "Shift remark VARCHAR: " + column);
    }
  }
}

TEST(CsvInference, RefusesWhatItWouldHaveToGuess) {
  for (const auto& [bytes, cause] : Cases{
           {"tags\na;b\nc;d\n", "line 2: the row has 2 fields instead of 1"},
           {"id,firm,note\n1,Ace,\n2,Bolts, Nuts,\n3,Cog,x\n", "line 3: the row has 4 fields instead of 3"},
           {"a;n\nx;950\ny;1.200\n", "line 3: \"1.200\" in column \"n\" may have a decimal mark"},
           {"a,at\nx,1/2/2024 9:00\n", "timestampformat"},
           {std::string("a\0,\0b\0\n\0", 8), "encoding"},
           {std::string("\xff\xfe"
                        "a\0\n\0\0\xd8\n\0",
                        10),
            "line 2: byte 6 is not encoded in utf-16le"},
       }) {
    EXPECT_PRED_FORMAT2(IsSubstring, cause, table_in(bytes));
  }
}

TEST(CsvInference, ChoosesATypeThatKeepsEveryValue) {
  for (const auto& [values, column] : Cases{
           {"0|-9223372036854775808| 9223372036854775807 ", "BIGINT: 0|-9223372036854775808|9223372036854775807"},
           {"1,234,567|12,34,567|1'000|\u22125", "BIGINT: 1234567|1234567|1000|-5"},
           {"1|-.5|1e10|NaN|-inf", "DOUBLE: 1.0|-0.5|10000000000.0|nan|-inf"},
           {"(1.50)|2.5-|+3|1 000", "DOUBLE: -1.5|-2.5|3.0|1000.0"},
           {"true|FALSE", "BOOLEAN: true|false"},
           {"Yes|no|t", "BOOLEAN: true|false|true"},
           {"2024/1/31|31 Jan 2024|31-JAN-24|January 31st, 2024|Wed, 31 Jan 2024|31/1/24",
            "DATE: 2024-01-31|2024-01-31|2024-01-31|2024-01-31|2024-01-31|2024-01-31"},
           {"01.02.2024", "DATE: 2024-02-01"},
           {"2024-02-29|2024-02-29T01:02|2/29/2024 12:05:06,5 AM",
            "TIMESTAMP: 2024-02-29 00:00:00|2024-02-29 01:02:00|2024-02-29 00:05:06.5"},
           {"2024-02-29T01:02:03Z|2024-02-29 01:02:03 +0530",
            "TIMESTAMP WITH TIME ZONE: 2024-02-29 01:02:03+00|2024-02-28 19:32:03+00"},
           {"2024-02-29 01:02:03.123456789", "TIMESTAMP_NS: 2024-02-29 01:02:03.123456789"},
           {"9:05|5:30:01 pm", "TIME: 09:05:00|17:30:01"},
       }) {
    EXPECT_EQ(column_of(values), column);
  }
  for (const std::string values : {"007",
                                   "00.5",
                                   "+4412",
                                   "555 123 456",
                                   "(555)",
                                   "9223372036854775808",
                                   "9007199254740993|0.5",
                                   "1e999",
                                   "1e-999",
                                   "1|true",
                                   "F|F",
                                   "1_000",
                                   "0x10",
                                   "1,2,3",
                                   "1,5|2.5",
                                   "192.168.100.200",
                                   "1.2.10",
                                   "12-10-11",
                                   "2023-02-29",
                                   "13/01/2024|01/13/2024",
                                   "2024-01-01 24:00",
                                   "2024-01-01 00:00:00.",
                                   "May",
                                   "25:00"}) {
    EXPECT_EQ(column_of(values), "VARCHAR: " + values);
  }
}

// What lets a statement trust a guess that no row has contradicted.
TEST(CsvInference, AGuessThatSurvivesIsWhatTheWholeFileGives) {
  const std::vector<std::string> values = {"",
                                           "7",
                                           "1,234",
                                           "1.234",
                                           "2.5",
                                           "2,5",
                                           "1e3",
                                           "+3",
                                           "1 000",
                                           "007",
                                           "1.234.567",
                                           "9007199254740993",
                                           "NaN",
                                           "infinity",
                                           "true",
                                           "no",
                                           "yes",
                                           "2024-01-31",
                                           "01/02/2024",
                                           "13/02/2024",
                                           "02/13/2024",
                                           "01.02.2024",
                                           "2024-01-31 10:00:00",
                                           "2024-01-31 10:00:00Z",
                                           "2024-01-31 10:00:00.0000001",
                                           "0001-01-01",
                                           "9:05",
                                           "x"};
  int survivor_count = 0;
  for (const std::string& early : values) {
    for (const std::string& late : values) {
      std::string bytes = "id\tx\n";
      for (int row = 0; row < 30; ++row) bytes += fmt::format("{}\t{}\n", row, row == 25 ? late : early);
      const std::vector<NamedArgument> options = {{"buffer_size", Value::bigint(64)}};
      const std::string whole = table_in(bytes);
      ASSERT_EQ(table_in(bytes, options), whole);
      ASSERT_EQ(whole.find("cannot be read"), std::string::npos) << whole;
      TypeGuesses guesses;
      const std::string guessed = table_in(bytes, options, &guesses);
      if (guessed.starts_with("conversion")) continue;
      ++survivor_count;
      EXPECT_EQ(guessed, whole);
    }
  }
  EXPECT_GT(survivor_count, 100);
}

TEST(CsvInference, QuickParsersAgreeWithTheGeneralOnes) {
  std::mt19937_64 random(3);
  int taken_count = 0;
  for (int trial = 0; trial < 60'000; ++trial) {
    std::string padded = std::array{"-1234567890123456789", "1234567.123456789", "-10.50", "0.25",
                                    "2024-02-29 10:20:30.1234567"}[random() % 5];
    const std::size_t size = random() % (padded.size() + 1);
    for (auto changes = random() % 3; changes != 0; --changes)
      padded[random() % padded.size()] = "0123456789.-:/ \xb0"[random() % 16];
    padded.append(kSimdPadding, '7');
    const std::string_view text(padded.data(), size);
    const csv::WrittenNumber number(text, {});
    const std::optional<csv::WrittenMoment> moment = csv::read_moment(text);
    const std::optional<std::int32_t> day = moment ? moment->days(csv::DayOrder::kUnknown) : std::nullopt;
    const auto agree = [&](bool is_taken, const auto& quick, auto general) {
      taken_count += is_taken ? 1 : 0;
      return !is_taken || quick == general;
    };
    std::int64_t word = 0;
    std::int32_t days = 0;
    csv::PlainNumber plain;
    ASSERT_TRUE(agree(csv::parse_plain_integer(text, word), word, number.as_integer())) << text;
    const bool is_number = csv::parse_plain_number(text, '.', plain);
    ASSERT_TRUE(agree(is_number, is_number ? plain.to_double() : 0, number.as_double())) << text;
    ASSERT_TRUE(agree(csv::parse_plain_date(text, days), days, day)) << text;
    ASSERT_TRUE(agree(csv::parse_plain_timestamp(text, word), word,
                      day ? moment->on_day(*day, TypeId::kTimestamp) : std::nullopt))
        << text;
  }
  EXPECT_GT(taken_count, 20'000);
}

}  // namespace
}  // namespace tiercel
