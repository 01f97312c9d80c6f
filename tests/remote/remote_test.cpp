// What can be checked without a server. tests/servers has the rest.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "common/credentials.h"
#include "common/file.h"
#include "parser/secrets.h"
#include "remote/range_plan.h"
#include "remote/s3/s3_path.h"
#include "remote/s3/s3_signature.h"
#include "remote/s3/s3_xml.h"

namespace tiercel {
namespace {

constexpr std::uint64_t kMebibyte = 1 << 20;

TEST(RangePlan, CoversWhatIsWantedOnceAndWastesLittle) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    const std::uint64_t file_bytes = std::uint64_t{1} << (10 + round % 20);
    std::vector<FileRange> wanted(1 + random() % 12);
    std::uint64_t wanted_bytes = 0;
    for (FileRange& range : wanted) {
      range = {random() % file_bytes, 1 + random() % (file_bytes / 8)};
      wanted_bytes += range.size_bytes;
    }
    std::ranges::sort(wanted, {}, &FileRange::offset);
    const std::vector<FileRange> requests = plan_requests(wanted);
    std::uint64_t fetched_bytes = 0;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      ASSERT_TRUE(i == 0 || requests[i - 1].end() <= requests[i].offset);
      fetched_bytes += requests[i].size_bytes;
    }
    for (FileRange rest : wanted) {
      std::uint64_t reached = rest.offset;
      for (const FileRange& request : requests) {
        if (request.offset <= reached) reached = std::max(reached, request.end());
      }
      ASSERT_GE(reached, rest.end());
    }
    ASSERT_LE(fetched_bytes, wanted_bytes + 5 * kMebibyte);
    ASSERT_TRUE(file_bytes > 4 * kMebibyte || requests.size() <= 2);
  }
}

// The example of a listing in Amazon's description of Signature Version 4.
TEST(S3, SignsAsAmazonDoes) {
  using namespace std::chrono;
  const S3Settings settings{
      .credentials = {std::string("AKIA") + "IOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"},
      .region = "us-east-1"};
  HttpHeaders headers;
  sign_s3_request(settings, sys_days(2013y / May / 24), {},
                  {"https://examplebucket.s3.amazonaws.com", "/", "max-keys=2&prefix=J"}, headers);
  EXPECT_TRUE(headers["authorization"].ends_with("34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

TEST(S3, AddressesBucketsByHostOrByPath) {
  const auto url_of = [](const std::string& path, const std::string& endpoint, const std::string& style) {
    return s3_target(S3Path::parse(path), {.region = "eu-west-1", .endpoint = endpoint, .url_style = style}).url.text();
  };
  EXPECT_EQ(url_of("s3://b/a b+c/../é%", "", ""), "https://b.s3.eu-west-1.amazonaws.com/a%20b%2Bc/../%C3%A9%25");
  EXPECT_EQ(url_of("s3://b.c/k", "", ""), "https://s3.eu-west-1.amazonaws.com/b.c/k");
  EXPECT_EQ(url_of("s3://b/k", "http://store.test:9000/base", ""), "http://store.test:9000/base/b/k");
  EXPECT_EQ(url_of("s3://b/k", "https://store.test:443", "vhost"), "https://b.store.test/k");
  for (const char* path : {"s3://b", "s3:///k", "s3://other.test#/k", "s3://a:b@c/k", "s3://b/k?s3_region=x"}) {
    EXPECT_THROW(S3Path::parse(path), Error) << path;
  }
}

TEST(S3, ReadsTheTextOfElements) {
  EXPECT_EQ(xml_texts("<a><Key>x&amp;lt;&#233;&#x1;</Key><KeyCount>2</KeyCount><Key>&nope; &#;&</Key><Key>", "Key"),
            (std::vector<std::string>{"x&lt;é\x01", "&nope; &#;&", ""}));
}

TEST(Credentials, AreHiddenWhereverSqlHasThem) {
  for (const std::string sql : {
           "CREATE SECRET (TYPE s3, KEY_ID 'hunter2', SECRET hunter2, SESSION_TOKEN \"hunter2\") -- hunter2",
           "create or replace temp secret s (TYPE http, EXTRA_HTTP_HEADERS MAP {'a': 'hunter2'}",
           "CRAETE SECRET (TYPE s3, SECRT $$hunter2$$)",
           "CREATE SECRT (TYPE s3, SECRET 'hunter2",
           "SET s3_secret_access_key = 'hunter2'",
           "FROM 'https://ann:hunter2@host/a.csv'",
           "FROM 'https://ann:x/y? z@hunter2@host/a.csv'",
           "FROM https://hunter2@host/a.csv",
           "FROM 'https://host/a b.csv?v=1&X-Amz-Signature=hunter2'",
           "FROM postgres_scan('postgresql://ann:hunter2@host/db', 'a', 'b')",
           "FROM postgres_scan('postgresql://host/db?password=hunter2', 'a', 'b')",
           "FROM postgres_scan('host=h PASSWORD = hunter2 user=ann', 'a', 'b')",
           "FROM postgres_scan('password=''a hunter2''', 'a', 'b')",
           "FROM postgres_scan('password=a\\ hunter2', 'a', 'b')",
       }) {
    const std::string shown = hide_credentials_in_sql(sql);
    EXPECT_EQ(shown.find("hunter2"), std::string::npos) << shown;
    EXPECT_EQ(shown.size(), sql.size());
  }
}

TEST(Credentials, AreNotSeenInOtherSql) {
  for (const std::string sql :
       {"SELECT secret, password FROM t WHERE name = 'ann@example.com'", "CREATE TABLE secret (a INTEGER)",
        "DROP SECRET s", "FROM 'https://host:8443/a@b.csv?version=2'", "FROM 's3://bucket/a?.csv'",
        "FROM postgres_scan('postgresql://ann@host/db', 'a', 'b')"}) {
    EXPECT_EQ(hide_credentials_in_sql(sql), sql);
  }
  EXPECT_TRUE(hide_credentials_in_sql("CREATE SECRET (SECRET 'a'); SELECT 'b'").ends_with("SELECT 'b'"));
  EXPECT_EQ(shown_path("https://ann:hunter2@host/a.csv?v=1#top"), "https://host/a.csv");
}

}  // namespace
}  // namespace tiercel
