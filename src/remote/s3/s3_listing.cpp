#include "remote/s3/s3_listing.h"

#include <fnmatch.h>

#include <algorithm>

#include "common/classic_locale.h"
#include "common/file.h"
#include "common/function_ref.h"
#include "remote/s3/s3_xml.h"

namespace tiercel {
namespace {

constexpr std::size_t kMaxPages = 10'000;  // Of up to 1,000 keys.

std::vector<std::string> components_of(std::string_view path) {
  std::vector<std::string> components;
  for (std::size_t begin = 0; begin <= path.size(); begin += components.back().size() + 1) {
    components.emplace_back(path.substr(begin, path.find('/', begin) - begin));
  }
  return components;
}

bool matches(const std::vector<std::string>& pattern, std::string_view key) {
  const std::vector<std::string> names = components_of(key);
  std::vector<bool> is_reached(names.size() + 1);  // Whether the pattern so far matches that many names.
  is_reached[0] = true;
  const ClassicLocale locale;
  for (const std::string& part : pattern) {
    std::vector<bool> next(names.size() + 1);
    const bool is_any_depth = part == "**";
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (is_any_depth && is_reached[i]) next[i] = true;
      if (!(is_any_depth ? next[i] : is_reached[i])) continue;
      next[i + 1] = ::fnmatch(part.c_str(), names[i].c_str(), FNM_PERIOD) == 0;
    }
    is_reached = std::move(next);
  }
  return is_reached.back();
}

// `filter` is the end of a canonical query.
void list_keys(const HttpTarget& bucket, const std::string& filter, const HttpClient& client,
               FunctionRef<void(const std::string&)> take) {
  std::string token;
  for (std::size_t page = 0; page < kMaxPages; ++page) {
    HttpExchange exchange{
        .query = token.empty() ? filter : fmt::format("continuation-token={}&{}", percent_encode(token), filter)};
    client.perform(bucket, exchange);
    const std::string& xml = exchange.response.body;
    if (!exchange.response.is_success()) throw bucket.failure("list", exchange.response);
    const std::string next_token = xml_text(xml, "NextContinuationToken");
    const bool has_more = xml_text(xml, "IsTruncated") == "true";
    if (xml.find("</ListBucketResult>") == std::string::npos ||
        (has_more && (next_token.empty() || next_token == token))) {
      throw Error(ErrorCode::kIo, "cannot list \"{}\": the server's answer is not a whole listing", bucket.shown);
    }
    for (const std::string& key : xml_texts(xml, "Key")) take(key);
    if (!has_more) return;
    token = next_token;
  }
  throw Error(ErrorCode::kLimitExceeded, "cannot list \"{}\": it takes over {} pages", bucket.shown, kMaxPages)
      .hint("start the pattern with more of the path");
}

}  // namespace

std::vector<std::string> glob_s3(const S3Path& pattern, const S3Settings& settings, const HttpClient& client) {
  if (pattern.key.find_first_of("*?[") == std::string::npos) return {pattern.text()};
  const std::size_t fixed_bytes = pattern.key.find_first_of("*?[\\");
  std::vector<std::string> parts = components_of(pattern.key);
  if (parts.back() == "**") parts.emplace_back("*");
  const bool is_one_folder = pattern.key.find('/', fixed_bytes) == std::string::npos && !pattern.key.ends_with("**");
  const std::string filter = fmt::format("{}list-type=2&prefix={}", is_one_folder ? "delimiter=%2F&" : "",
                                         percent_encode(pattern.key.substr(0, fixed_bytes)));
  HttpTarget bucket = s3_target({pattern.bucket, ""}, settings);
  bucket.shown = shown_path(pattern.text());
  std::vector<std::string> paths;
  bool names_itself = false;
  list_keys(bucket, filter, client, [&](const std::string& key) {
    names_itself = names_itself || key == pattern.key;
    // A key that ends in a slash stands for a folder.
    if (!key.ends_with('/') && matches(parts, key)) paths.push_back(S3Path{pattern.bucket, key}.text());
  });
  if (names_itself) return {pattern.text()};
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

}  // namespace tiercel
