#include "remote/http_client.h"

#include <algorithm>
#include <list>
#include <utility>

#include "common/interruption.h"
#include "common/system.h"
#include "remote/http_attempt.h"
#include "remote/plain_text.h"

namespace tiercel {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMaxOpenRequests = 8;  // For each thread.
constexpr int kMaxRedirects = 10;
constexpr int kPollMilliseconds = 20;  // How long an interruption may go unnoticed.
constexpr std::chrono::milliseconds kMaxRetryWait{10'000};

bool may_pass(CURLcode result) {
  constexpr CURLcode kPassing[] = {CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT, CURLE_PARTIAL_FILE,
                                   CURLE_GOT_NOTHING,     CURLE_SEND_ERROR,         CURLE_RECV_ERROR,
                                   CURLE_HTTP2,           CURLE_HTTP2_STREAM,       CURLE_SSL_CONNECT_ERROR};
  return std::ranges::count(kPassing, result) != 0;
}

bool may_pass(const HttpResponse& response) {
  constexpr int kPassing[] = {408, 429, 500, 502, 503, 504};
  return std::ranges::count(kPassing, response.status) != 0;
}

std::string_view meaning_of(int status) {
  constexpr std::pair<int, std::string_view> kMeanings[] = {
      {400, " (bad request)"},       {401, " (unauthorized)"}, {403, " (forbidden)"},   {404, " (not found)"},
      {429, " (too many requests)"}, {500, " (server error)"}, {502, " (bad gateway)"}, {503, " (unavailable)"}};
  const auto* found = std::ranges::find(kMeanings, status, &std::pair<int, std::string_view>::first);
  return found == std::end(kMeanings) ? "" : found->second;
}

// One exchange, through its redirects and retries.
class Transfer {
 public:
  Transfer(const HttpOptions& options, const HttpTarget& target, HttpExchange& exchange)
      : options_(options), target_(target), exchange_(exchange), url_(target.url), wait_(options.retry_wait) {
    if (!exchange.query.empty()) url_.query = exchange.query;
  }

  void start_if_due(CURLM* multi) {
    if (!attempt_ && Clock::now() >= due_) attempt_.emplace(multi, options_, target_, url_, exchange_);
  }
  bool has_handle(CURL* handle) const { return attempt_ && attempt_->handle() == handle; }

  // Returns false if another attempt is to follow.
  bool end_attempt(CURLcode result) {
    result = attempt_->finish(result);
    const bool is_last = result != CURLE_OK ? !(may_pass(result) && plan_retry())
                                            : !(may_pass(exchange_.response) && plan_retry()) && !plan_redirect();
    if (is_last && result != CURLE_OK) {
      Error error = failure(attempt_->describe(result));
      if (result == CURLE_PEER_FAILED_VERIFICATION)
        error.hint("SET ca_cert_file names a private authority's certificate");
      throw error;
    }
    attempt_.reset();
    return is_last;
  }

 private:
  Error failure(std::string_view cause) const {
    return {ErrorCode::kIo, "cannot reach \"{}\": {}", target_.shown, cause};
  }

  bool plan_retry() {
    if (retry_count_++ >= options_.retries) return false;
    due_ = Clock::now() + wait_;
    wait_ = std::min(wait_ * 4, std::max(wait_, kMaxRetryWait));
    return true;
  }

  // An upload is never sent anywhere else.
  bool plan_redirect() {
    const std::string location = attempt_->location();
    if (location.empty() || exchange_.method != "GET") return false;
    if (++redirect_count_ > kMaxRedirects) throw failure(fmt::format("more than {} redirects", kMaxRedirects));
    std::optional<Url> next = Url::parse(location);
    if (!next) throw failure("it redirects to what is not an http or https URL");
    if (url_.is_encrypted() && !next->is_encrypted()) throw failure("it redirects from https to http");
    url_ = std::move(*next);
    return true;
  }

  const HttpOptions& options_;
  const HttpTarget& target_;
  HttpExchange& exchange_;
  Url url_;
  std::optional<HttpAttempt> attempt_;
  Clock::time_point due_;
  std::chrono::milliseconds wait_;
  int retry_count_ = 0;
  int redirect_count_ = 0;
};

// Returns whether any attempt has ended.
bool end_attempts(CURLM* multi, std::list<Transfer>& transfers) {
  bool has_ended = false;
  int queued = 0;
  while (const CURLMsg* message = curl().multi_info_read(multi, &queued)) {
    const auto found =
        std::ranges::find_if(transfers, [&](const Transfer& open) { return open.has_handle(message->easy_handle); });
    TIERCEL_CHECK(found != transfers.end());
    if (found->end_attempt(message->data.result)) transfers.erase(found);
    has_ended = true;
  }
  return has_ended;
}

}  // namespace

void require_valid_header(std::string_view name, std::string_view value) {
  const auto fits_name = [](char c) {
    return is_ascii_alphanumeric(c) || std::string_view("!#$%&'*+-.^_`|~").find(c) != std::string_view::npos;
  };
  if (name.empty() || !std::ranges::all_of(name, fits_name)) {
    throw Error(ErrorCode::kInvalidArgument, "the name of an HTTP header must be one word, such as 'X-Api-Key'");
  }
  if (std::ranges::any_of(value, [](char c) { return (c >= 0 && c < ' ' && c != '\t') || c == 0x7f; })) {
    throw Error(ErrorCode::kInvalidArgument, "the value of \"{}\" has a line break or a control character", name);
  }
}

std::string_view HttpResponse::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

Error HttpTarget::failure(std::string_view action, const HttpResponse& response) const {
  const Error error(ErrorCode::kIo, "cannot {} \"{}\": HTTP status {}{}", action, shown, response.status,
                    meaning_of(response.status));
  return explain ? explain(response, error) : error;
}

HttpConnections::HttpConnections() : process_(process_id()) {}

HttpConnections::~HttpConnections() {
  forget_if_forked();
  for (void* multi : idle_) curl().multi_cleanup(static_cast<CURLM*>(multi));
}

// Even closing a connection would write to it, and it is the parent's.
void HttpConnections::forget_if_forked() {
  if (std::exchange(process_, process_id()) != process_id()) idle_.clear();
}

std::shared_ptr<void> HttpConnections::borrow() {
  void* multi = nullptr;
  {
    const std::scoped_lock lock(mutex_);
    forget_if_forked();
    if (idle_.empty()) {
      idle_.reserve(++handle_count_);  // So that giving it back cannot fail.
      multi = curl().multi_init();
      if (multi == nullptr) throw std::bad_alloc();
      curl().multi_setopt(static_cast<CURLM*>(multi), CURLMOPT_MAXCONNECTS, static_cast<long>(kMaxOpenRequests));
    } else {
      multi = idle_.back();
      idle_.pop_back();
    }
  }
  return {multi, [this](void* returned) {
            const std::scoped_lock lock(mutex_);
            idle_.push_back(returned);
          }};
}

void HttpClient::perform(const HttpTarget& target, std::span<HttpExchange> exchanges) const {
  const std::shared_ptr<void> borrowed = connections->borrow();
  auto* multi = static_cast<CURLM*>(borrowed.get());
  std::list<Transfer> transfers;
  for (auto next = exchanges.begin(); next != exchanges.end() || !transfers.empty();) {
    throw_if_interrupted(interrupted ? *interrupted : InterruptScope::flag());
    while (next != exchanges.end() && transfers.size() < kMaxOpenRequests)
      transfers.emplace_back(options, target, *next++);
    for (Transfer& transfer : transfers) transfer.start_if_due(multi);
    int running = 0;
    CURLMcode result = curl().multi_perform(multi, &running);
    if (result == CURLM_OK && !end_attempts(multi, transfers)) {
      result = curl().multi_poll(multi, nullptr, 0, kPollMilliseconds, nullptr);
    }
    if (result != CURLM_OK) {
      throw Error(ErrorCode::kIo, "cannot reach \"{}\": libcurl fails with {}", target.shown, static_cast<int>(result));
    }
  }
}

}  // namespace tiercel
