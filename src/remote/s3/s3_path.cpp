#include "remote/s3/s3_path.h"

#include <algorithm>

#include "common/file.h"
#include "remote/plain_text.h"
#include "remote/s3/s3_signature.h"
#include "remote/s3/s3_xml.h"

namespace tiercel {
namespace {

// So it can stand in a host's name, or in a message.
bool is_plain_name(std::string_view name) {
  constexpr std::size_t kMaxBytes = 255;
  return !name.empty() && name.size() <= kMaxBytes && is_ascii_alphanumeric(name[0]) &&
         std::ranges::all_of(name, [](char c) { return is_ascii_alphanumeric(c) || c == '-' || c == '.' || c == '_'; });
}

// Amazon's certificates cover no name with a further dot, and other servers seldom have a name for each bucket.
bool has_own_host(const std::string& bucket, const S3Settings& settings) {
  if (!settings.url_style.empty()) return settings.url_style == "vhost";
  return settings.endpoint.empty() && bucket.find_first_of("._") == std::string::npos && ascii_lower(bucket) == bucket;
}

Url url_of(const S3Path& path, const S3Settings& settings) {
  const std::string amazon =
      fmt::format("https://s3.{}.amazonaws.com{}", settings.region, settings.region.starts_with("cn-") ? ".cn" : "");
  const std::optional<Url> endpoint = Url::parse(settings.endpoint.empty() ? amazon : settings.endpoint);
  if (!endpoint)
    throw Error(ErrorCode::kInvalidArgument, "the S3 endpoint for \"{}\" is no http or https URL",
                shown_path(path.text()));
  Url url{.origin = endpoint->origin, .path = endpoint->path};
  if (!url.path.ends_with('/')) url.path += '/';
  if (has_own_host(path.bucket, settings)) {
    url.origin.insert(url.origin.find("://") + 3, ascii_lower(path.bucket) + ".");
  } else {
    url.path += path.bucket + (path.key.empty() ? "" : "/");
  }
  url.path += percent_encode(path.key, "/");
  return url;
}

// The rest of the response may repeat the request, credentials included.
Error explain(const S3Settings& settings, const HttpResponse& response, const Error& plain) {
  const std::string code = xml_text(response.body, "Code");
  Error error = is_plain_name(code) ? Error(plain.code(), "{}: {}", plain.message(), code) : plain;
  const std::string_view region = response.header("x-amz-bucket-region");
  if (is_plain_name(region) && region != settings.region) {
    error.hint(fmt::format("the bucket is in {}; give that as the secret's REGION, or as AWS_REGION", region));
  } else if (response.status == 403 && settings.credentials.key_id.empty()) {
    error.hint(
        "no credentials were found; give them with CREATE SECRET, or as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  }
  return error;
}

}  // namespace

S3Path S3Path::parse(const std::string& url) {
  const std::string_view rest = std::string_view(url).substr(url.find("://") + 3);
  const std::size_t slash = std::min(rest.find('/'), rest.size());
  S3Path path{std::string(rest.substr(0, slash)), std::string(rest.substr(std::min(slash + 1, rest.size())))};
  if (path.bucket.find_first_of(":@") != std::string::npos || path.key.find("?s3_") != std::string::npos) {
    throw Error(ErrorCode::kUnsupported, "credentials and options inside an S3 URL are not supported")
        .hint("use CREATE SECRET");
  }
  if (!is_plain_name(path.bucket) || path.key.empty()) {
    throw Error(ErrorCode::kInvalidArgument, "\"{}\" is not like s3://bucket/key", shown_path(url));
  }
  return path;
}

HttpTarget s3_target(const S3Path& path, const S3Settings& settings) {
  HttpTarget target{.shown = shown_path(path.text()), .url = url_of(path, settings)};
  target.explain = [settings](const HttpResponse& response, const Error& error) {
    return explain(settings, response, error);
  };
  if (settings.credentials.key_id.empty()) return target;
  target.authorize = [settings](const HttpExchange& exchange, const Url& url, HttpHeaders& headers) {
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    sign_s3_request(settings, now, exchange, url, headers);
  };
  return target;
}

}  // namespace tiercel
