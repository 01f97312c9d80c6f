#include "remote/s3/s3_signature.h"

#include <sha2.h>

#include <algorithm>

namespace tiercel {
namespace {

std::string sha256(std::string_view bytes) {
  SHA2_CTX context;
  SHA256Init(&context);
  if (!bytes.empty()) SHA256Update(&context, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256Final(reinterpret_cast<std::uint8_t*>(digest.data()), &context);
  return digest;
}

std::string hmac(const std::string& key, std::string_view message) {
  std::string block = key.size() > SHA256_BLOCK_LENGTH ? sha256(key) : key;
  block.resize(SHA256_BLOCK_LENGTH);
  const auto padded = [&](char pad) {
    std::string result = block;
    for (char& byte : result) byte ^= pad;
    return result;
  };
  return sha256(padded(0x5c) + sha256(padded(0x36).append(message)));
}

std::string hex(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return digits;
}

// "20130524T000000Z"
std::string time_stamp(std::chrono::sys_seconds now) {
  const auto day = std::chrono::floor<std::chrono::days>(now);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss time(now - day);
  return fmt::format("{:04}{:02}{:02}T{:02}{:02}{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), time.hours().count(),
                     time.minutes().count(), time.seconds().count());
}

// TLS protects a large body more cheaply than a hash.
std::string payload_hash(std::span<const std::byte> body, const Url& url) {
  if (!body.empty() && url.is_encrypted()) return "UNSIGNED-PAYLOAD";
  return hex(sha256({reinterpret_cast<const char*>(body.data()), body.size()}));
}

}  // namespace

void sign_s3_request(const S3Settings& settings, std::chrono::sys_seconds now, const HttpExchange& exchange,
                     const Url& url, HttpHeaders& headers) {
  const S3Credentials& credentials = settings.credentials;
  const std::string stamp = time_stamp(now);
  const std::string payload = payload_hash(exchange.body, url);
  headers["host"] = url.host();
  headers["x-amz-date"] = stamp;
  headers["x-amz-content-sha256"] = payload;
  if (!credentials.session_token.empty()) headers["x-amz-security-token"] = credentials.session_token;

  // Proxies may rewrite the other headers.
  std::string names;
  std::string lines;
  for (const auto& [name, value] : headers) {
    if (name != "host" && !name.starts_with("x-amz-")) continue;
    names += (names.empty() ? "" : ";") + name;
    lines += fmt::format("{}:{}\n", name, value);
  }
  const std::string request =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", exchange.method, url.path, url.query, lines, names, payload);
  const std::string date = stamp.substr(0, stamp.find('T'));
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", date, settings.region);
  const std::string key =
      hmac(hmac(hmac(hmac("AWS4" + credentials.secret, date), settings.region), "s3"), "aws4_request");
  const std::string signature =
      hex(hmac(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", stamp, scope, hex(sha256(request)))));
  headers["authorization"] = fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                                         credentials.key_id, scope, names, signature);
}

}  // namespace tiercel
