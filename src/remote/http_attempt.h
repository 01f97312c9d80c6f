// One request on the wire, as a libcurl easy handle inside a multi handle. It follows no redirect.
#pragma once

#include <array>
#include <exception>

#include "remote/curl_library.h"
#include "remote/http_client.h"

namespace tiercel {

class HttpAttempt {
 public:
  // All of the arguments outlive it. The response goes into `exchange`.
  HttpAttempt(CURLM* multi, const HttpOptions& options, const HttpTarget& target, const Url& url,
              HttpExchange& exchange);
  HttpAttempt(const HttpAttempt&) = delete;
  ~HttpAttempt();

  CURL* handle() const { return easy_.get(); }
  // Given libcurl's result, returns CURLE_OK if the response is as complete as was wanted. Throws what a receiver
  // threw.
  CURLcode finish(CURLcode result);
  std::string describe(CURLcode result) const;
  // Where a redirect leads, or "".
  std::string location() const;

 private:
  enum class Body : std::uint8_t { kNotBegun, kKept, kPassedOn, kUnwanted };

  template <typename T>
  void set(CURLoption option, T value);
  void set_limits(const HttpOptions& options);
  void set_headers(const HttpHeaders& headers);
  template <bool (HttpAttempt::*take)(std::string_view)>
  static std::size_t callback(char* data, std::size_t size, std::size_t count, void* self) noexcept;
  // Each returns whether to go on.
  bool take_header(std::string_view line);
  bool take_body(std::string_view bytes);
  void begin_body();

  CURLM* multi_;
  const HttpTarget& target_;
  HttpExchange& exchange_;
  std::array<char, CURL_ERROR_SIZE> message_{};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_;
  std::unique_ptr<CURL, void (*)(CURL*)> easy_;
  std::size_t header_bytes_ = 0;
  Body body_ = Body::kNotBegun;
  std::exception_ptr failure_;
};

}  // namespace tiercel
