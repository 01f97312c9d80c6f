#include "remote/http_attempt.h"

#include "remote/plain_text.h"

namespace tiercel {
namespace {

constexpr long kLeastBytesPerSecond = 1024;
constexpr long kReceiveBufferBytes = 256 << 10;
constexpr std::size_t kMaxHeaderBytes = std::size_t{1} << 20;
constexpr std::size_t kMaxKeptBodyBytes = std::size_t{32} << 20;
constexpr std::size_t kMaxFailureBodyBytes = std::size_t{64} << 10;
// CURLOPT_QUICK_EXIT, which older headers lack: an interruption does not wait for a name to resolve.
constexpr auto kQuickExit = static_cast<CURLoption>(CURLOPTTYPE_LONG + 322);

}  // namespace

HttpAttempt::HttpAttempt(CURLM* multi, const HttpOptions& options, const HttpTarget& target, const Url& url,
                         HttpExchange& exchange)
    : multi_(multi),
      target_(target),
      exchange_(exchange),
      headers_(nullptr, curl().slist_free_all),
      easy_(curl().easy_init(), curl().easy_cleanup) {
  if (!easy_) throw std::bad_alloc();
  exchange.response = {};
  set(CURLOPT_URL, url.text().c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_USERAGENT, "tiercel");
  set(CURLOPT_ERRORBUFFER, message_.data());
  set(CURLOPT_HEADERFUNCTION, callback<&HttpAttempt::take_header>);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, callback<&HttpAttempt::take_body>);
  set(CURLOPT_WRITEDATA, this);
  set_limits(options);

  HttpHeaders headers = exchange.headers;
  headers["accept-encoding"] = "identity";  // Ranges count the bytes of the file itself.
  if (exchange.method != "GET") set(CURLOPT_CUSTOMREQUEST, exchange.method.c_str());
  if (exchange.method == "PUT" || exchange.method == "POST") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(exchange.body.size()));
    set(CURLOPT_POSTFIELDS, exchange.body.empty() ? "" : reinterpret_cast<const char*>(exchange.body.data()));
    headers.emplace("content-type", "application/octet-stream");
  }
  if (url.origin == target.url.origin) {
    if (target.authorize) target.authorize(exchange, url, headers);
    if (!target.url.user.empty() || !target.url.password.empty()) {
      set(CURLOPT_USERNAME, target.url.user.c_str());
      set(CURLOPT_PASSWORD, target.url.password.c_str());
    }
  }
  set_headers(headers);
  if (curl().multi_add_handle(multi_, handle()) != CURLM_OK) throw std::bad_alloc();
}

HttpAttempt::~HttpAttempt() { curl().multi_remove_handle(multi_, handle()); }

template <typename T>
void HttpAttempt::set(CURLoption option, T value) {
  const CURLcode result = curl().easy_setopt(handle(), option, value);
  if (result != CURLE_OK) throw Error(ErrorCode::kIo, "cannot reach \"{}\": {}", target_.shown, describe(result));
}

void HttpAttempt::set_limits(const HttpOptions& options) {
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_BUFFERSIZE, kReceiveBufferBytes);
  set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(options.timeout.count()));
  set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(options.timeout.count()));
  set(CURLOPT_LOW_SPEED_LIMIT, kLeastBytesPerSecond);
  if (!options.ca_cert_file.empty()) set(CURLOPT_CAINFO, options.ca_cert_file.c_str());
  curl().easy_setopt(handle(), kQuickExit, 1L);
}

void HttpAttempt::set_headers(const HttpHeaders& headers) {
  const auto add = [&](const std::string& line) {
    curl_slist* list = curl().slist_append(headers_.get(), line.c_str());
    if (list == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(list);
  };
  for (const auto& [name, value] : headers) {
    require_valid_header(name, value);
    add(value.empty() ? name + ";" : fmt::format("{}: {}", name, value));
  }
  add("expect:");  // Removes it, and with it a round trip.
  set(CURLOPT_HTTPHEADER, headers_.get());
}

template <bool (HttpAttempt::*take)(std::string_view)>
std::size_t HttpAttempt::callback(char* data, std::size_t size, std::size_t count, void* self) noexcept {
  auto* attempt = static_cast<HttpAttempt*>(self);
  try {
    return (attempt->*take)({data, size * count}) ? size * count : 0;
  } catch (...) {
    attempt->failure_ = std::current_exception();
    return 0;
  }
}

bool HttpAttempt::take_header(std::string_view line) {
  header_bytes_ += line.size();
  if (header_bytes_ > kMaxHeaderBytes) {
    throw Error(ErrorCode::kIo, "cannot reach \"{}\": the response has too many headers", target_.shown);
  }
  HttpHeaders& headers = exchange_.response.headers;
  if (line.starts_with("HTTP/")) {
    headers.clear();  // Those of a proxy, or of an interim response.
  } else if (const std::size_t colon = line.find(':'); colon != line.npos) {
    headers[ascii_lower(line.substr(0, colon))] = trim_ascii_space(line.substr(colon + 1));
  }
  return true;
}

void HttpAttempt::begin_body() {
  if (body_ != Body::kNotBegun) return;
  long status = 0;
  curl().easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
  HttpResponse& response = exchange_.response;
  response.status = static_cast<int>(status);
  body_ = Body::kKept;
  if (response.is_success() && exchange_.begin) body_ = exchange_.begin(response) ? Body::kPassedOn : Body::kUnwanted;
}

bool HttpAttempt::take_body(std::string_view bytes) {
  begin_body();
  HttpResponse& response = exchange_.response;
  if (body_ == Body::kPassedOn) exchange_.receive(std::as_bytes(std::span(bytes)));
  if (body_ == Body::kKept) response.body += bytes;
  if (!response.is_success() && response.body.size() > kMaxFailureBodyBytes) body_ = Body::kUnwanted;
  if (response.body.size() > kMaxKeptBodyBytes) {
    throw Error(ErrorCode::kIo, "cannot reach \"{}\": the response is too long", target_.shown);
  }
  return body_ != Body::kUnwanted;
}

CURLcode HttpAttempt::finish(CURLcode result) {
  if (failure_) std::rethrow_exception(failure_);
  if (result == CURLE_OK) begin_body();
  return body_ == Body::kUnwanted ? CURLE_OK : result;
}

std::string HttpAttempt::describe(CURLcode result) const {
  return message_[0] != '\0' ? message_.data() : curl().easy_strerror(result);
}

std::string HttpAttempt::location() const {
  const char* location = nullptr;
  curl().easy_getinfo(handle(), CURLINFO_REDIRECT_URL, &location);
  return location != nullptr ? location : "";
}

}  // namespace tiercel
