// HTTP requests, several at once, with bounded retries and redirects. Credentials go only to the origin that they were
// meant for, and no message has them.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "common/error.h"
#include "remote/http_options.h"
#include "remote/url.h"

namespace tiercel {

// Names are in lower case.
using HttpHeaders = std::map<std::string, std::string, std::less<>>;

// Throws kInvalidArgument, without showing the value, unless it would stay one header.
void require_valid_header(std::string_view name, std::string_view value);

struct HttpResponse {
  int status = 0;
  HttpHeaders headers;
  std::string body;  // Unless it was passed to a receiver.

  bool is_success() const { return status >= 200 && status < 300; }
  // Empty if there is none.
  std::string_view header(std::string_view name) const;
};

struct HttpExchange {
  std::string method = "GET";
  std::string query;  // If not empty, it replaces that of the URL.
  HttpHeaders headers;
  std::span<const std::byte> body;
  // If these are set, the body of a success goes to receive(), unless begin() returns false. A retry begins again.
  std::function<bool(const HttpResponse&)> begin;
  std::function<void(std::span<const std::byte>)> receive;

  HttpResponse response;
};

struct HttpTarget {
  std::string shown;  // For messages.
  Url url;
  // Adds credentials to a request for a URL of the same origin. It may be empty.
  std::function<void(const HttpExchange& exchange, const Url& url, HttpHeaders& headers)> authorize;
  // Adds what a failed response says of its cause. It may be empty.
  std::function<Error(const HttpResponse& response, const Error& error)> explain;

  // `action` is like "read".
  Error failure(std::string_view action, const HttpResponse& response) const;
};

// The open connections of a database, which any number of threads share.
class HttpConnections {
 public:
  HttpConnections();
  HttpConnections(const HttpConnections&) = delete;
  ~HttpConnections();

  // A libcurl multi handle, with the connections that it has kept, for one thread until the pointer is destroyed.
  std::shared_ptr<void> borrow();

 private:
  void forget_if_forked();

  std::mutex mutex_;
  std::int64_t process_;
  std::size_t handle_count_ = 0;
  std::vector<void*> idle_;
};

struct HttpClient {
  // Returns once each has its last response, whatever the status. Throws kIo if one gets none, or what a receiver
  // threw.
  void perform(const HttpTarget& target, std::span<HttpExchange> exchanges) const;
  void perform(const HttpTarget& target, HttpExchange& exchange) const { perform(target, {&exchange, 1}); }

  std::shared_ptr<HttpConnections> connections;
  HttpOptions options;
  std::shared_ptr<const std::atomic<bool>> interrupted;  // Null for that of the calling thread's InterruptScope.
};

}  // namespace tiercel
