#include "remote/remote_object.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "remote/range_plan.h"

namespace tiercel {
namespace {

constexpr int kPartialContent = 206;
constexpr int kPreconditionFailed = 412;

// Takes a number and the text that must follow it.
bool take_number(std::string_view& text, std::uint64_t& number, std::string_view following) {
  constexpr std::uint64_t kMaxNumber = std::uint64_t{1} << 62;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  if (error != std::errc() || number > kMaxNumber || !text.starts_with(following)) return false;
  text.remove_prefix(following.size());
  return true;
}

struct ContentRange {
  FileRange range;
  std::uint64_t total_bytes = 0;
};

// "bytes 0-99/1234"
std::optional<ContentRange> content_range(const HttpResponse& response) {
  std::string_view text = response.header("content-range");
  text.remove_prefix(text.find(' ') + 1);
  std::uint64_t first = 0, last = 0, total = 0;
  if (!take_number(text, first, "-") || !take_number(text, last, "/") || !take_number(text, total, "")) return {};
  if (first > last || last >= total) return {};
  return ContentRange{{first, last - first + 1}, total};
}

// An empty file has no range that could be satisfied.
bool refuses_range(const HttpResponse& response) {
  return response.status == 416 || response.status == 501 || response.status == kPartialContent;
}

// Copies to each request, in order of offset, its share of the bytes that lie at `offset`. Drops those that are full.
void scatter(std::uint64_t offset, std::span<const std::byte> bytes, std::span<const ReadRequest>& requests) {
  while (!requests.empty() && requests[0].offset + requests[0].bytes.size() <= offset) requests = requests.subspan(1);
  for (const ReadRequest& request : requests) {
    if (request.offset >= offset + bytes.size()) break;
    const std::uint64_t begin = std::max(offset, request.offset);
    const std::uint64_t end = std::min(offset + bytes.size(), request.offset + request.bytes.size());
    if (begin < end) std::memcpy(&request.bytes[begin - request.offset], &bytes[begin - offset], end - begin);
  }
}

}  // namespace

struct RemoteObject::Fetch {
  FileRange range;
  std::span<const ReadRequest> all;
  std::span<const ReadRequest> unfilled;
  std::uint64_t position = 0;
};

bool FetchedRange::serve(const ReadRequest& wanted) const {
  if (wanted.offset < range.offset || wanted.offset > range.end()) return false;
  if (wanted.bytes.size() > range.end() - wanted.offset) return false;
  std::copy_n(buffer.data() + (wanted.offset - range.offset), wanted.bytes.size(), wanted.bytes.begin());
  return true;
}

RemoteObject::RemoteObject(RemoteContext context, HttpTarget target)
    : context_(std::move(context)), target_(std::move(target)) {}

RemoteObject::Opening RemoteObject::open(End end, std::size_t size_bytes) {
  std::shared_ptr<FetchedRange> part;
  std::optional<SpoolWriter> spool;
  std::uint64_t filled_bytes = 0;
  bool has_size = false;
  HttpExchange exchange;
  exchange.headers["range"] =
      end == End::kHead ? fmt::format("bytes=0-{}", size_bytes - 1) : fmt::format("bytes=-{}", size_bytes);
  exchange.begin = [&](const HttpResponse& response) {
    part = nullptr;
    spool.reset();
    filled_bytes = 0;
    if (response.status == kPartialContent) {
      const std::optional<ContentRange> given = content_range(response);
      has_size = given.has_value();
      if (!given) return false;
      adopt_version(response, given->total_bytes);
      if (given->range.size_bytes <= size_bytes) part = std::make_shared<FetchedRange>(given->range, memory());
      return part != nullptr;
    }
    // Some servers have ranges, but none that count from the end.
    std::string_view length = response.header("content-length");
    std::uint64_t total_bytes = 0;
    has_size =
        response.header("accept-ranges") == "bytes" && take_number(length, total_bytes, "") && total_bytes > size_bytes;
    adopt_version(response, total_bytes);
    if (!has_size) spool = start_spool();
    return !has_size;
  };
  exchange.receive = [&](std::span<const std::byte> bytes) {
    if (spool) return spool->append(bytes);
    if (bytes.size() > part->range.size_bytes - filled_bytes) throw bad_range();
    std::ranges::copy(bytes, part->buffer.data() + std::exchange(filled_bytes, filled_bytes + bytes.size()));
  };
  context_.client.perform(target_, exchange);
  if (!has_size && refuses_range(exchange.response)) {
    exchange.headers.clear();
    context_.client.perform(target_, exchange);
  }
  if (!exchange.response.is_success()) return {std::move(exchange.response)};
  if (part ? filled_bytes != part->range.size_bytes : !has_size && !spool) throw bad_range();
  if (spool) {
    whole_ = std::move(*spool).finish(0);
    size_bytes_ = whole_->size_bytes();
    is_downloaded_ = true;
  }
  return {std::move(exchange.response), std::move(part)};
}

void RemoteObject::adopt_version(const HttpResponse& response, std::uint64_t size_bytes) {
  size_bytes_ = size_bytes;
  tag_ = response.header("etag");
  modified_ = response.header("last-modified");
}

// Mirrors of one file agree on its tag more often than on its time.
void RemoteObject::require_same_version(const HttpResponse& response, std::uint64_t size_bytes) const {
  const std::string_view tag = response.header("etag");
  const std::string_view modified = response.header("last-modified");
  const bool is_same =
      !tag.empty() && !tag_.empty() ? tag == tag_ : modified.empty() || modified_.empty() || modified == modified_;
  if (!is_same || size_bytes != size_bytes_) throw changed();
}

Error RemoteObject::changed() const {
  return Error(ErrorCode::kIo, "\"{}\" changed while it was being read", target_.shown).hint(advice);
}

Error RemoteObject::bad_range() const {
  return {ErrorCode::kIo, "cannot read \"{}\": the server sent other bytes than were asked for", target_.shown};
}

SpoolWriter RemoteObject::start_spool() const { return Spool(context_.temp_directory).start(target_.shown); }

void RemoteObject::download() const {
  const std::scoped_lock lock(download_mutex_);
  if (is_downloaded_) return;
  std::optional<SpoolWriter> spool;
  HttpExchange exchange;
  exchange.begin = [&](const HttpResponse& /*response*/) {
    spool = start_spool();
    return true;
  };
  exchange.receive = [&](std::span<const std::byte> bytes) { spool->append(bytes); };
  context_.client.perform(target_, exchange);
  if (!exchange.response.is_success()) throw target_.failure("read", exchange.response);
  whole_ = std::move(*spool).finish(0);
  require_same_version(exchange.response, whole_->size_bytes());
  is_downloaded_ = true;
}

HttpExchange RemoteObject::exchange_for(Fetch& fetch) const {
  HttpExchange exchange;
  exchange.headers["range"] = fmt::format("bytes={}-{}", fetch.range.offset, fetch.range.end() - 1);
  if (tag_.starts_with('"')) exchange.headers["if-match"] = tag_;  // A weak tag would never match.
  exchange.begin = [&](const HttpResponse& response) {
    if (response.status != kPartialContent) return false;
    const std::optional<ContentRange> given = content_range(response);
    if (given) require_same_version(response, given->total_bytes);
    if (!given || given->range.offset != fetch.range.offset) throw bad_range();
    fetch.position = fetch.range.offset;
    fetch.unfilled = fetch.all;
    return true;
  };
  exchange.receive = [&](std::span<const std::byte> bytes) {
    if (bytes.size() > fetch.range.end() - fetch.position) throw bad_range();
    scatter(std::exchange(fetch.position, fetch.position + bytes.size()), bytes, fetch.unfilled);
  };
  return exchange;
}

// Returns false if the server turns out to have no ranges.
bool RemoteObject::fetch_ranges(std::span<const ReadRequest> requests) const {
  std::vector<FileRange> wanted;
  for (const ReadRequest& request : requests) wanted.push_back({request.offset, request.bytes.size()});
  std::vector<Fetch> fetches;
  for (const FileRange& range : plan_requests(wanted)) fetches.push_back({range, requests});
  while (!fetches.empty()) {
    std::vector<HttpExchange> exchanges;
    for (Fetch& fetch : fetches) exchanges.push_back(exchange_for(fetch));
    context_.client.perform(target_, exchanges);
    for (std::size_t i = 0; i < fetches.size(); ++i) {
      const HttpResponse& response = exchanges[i].response;
      if (response.status == kPreconditionFailed || response.status == 416) throw changed();
      if (!response.is_success()) throw target_.failure("read", response);
      if (response.status != kPartialContent) return false;
      // A server may send only the start of a range.
      Fetch& fetch = fetches[i];
      if (fetch.position == fetch.range.offset) throw bad_range();
      fetch.range = {fetch.position, fetch.range.end() - fetch.position};
    }
    std::erase_if(fetches, [](const Fetch& fetch) { return fetch.range.size_bytes == 0; });
  }
  return true;
}

void RemoteObject::read(std::vector<ReadRequest> requests) const {
  std::erase_if(requests, [](const ReadRequest& request) { return request.bytes.empty(); });
  for (const ReadRequest& request : requests) {
    if (request.offset > size_bytes_ || request.bytes.size() > size_bytes_ - request.offset) {
      throw Error(ErrorCode::kIo, "cannot read \"{}\": it ends before byte {}", target_.shown,
                  std::max(request.offset, size_bytes_));
    }
  }
  std::ranges::sort(requests, {}, &ReadRequest::offset);
  if (!is_downloaded_ && fetch_ranges(requests)) return;
  download();
  for (const ReadRequest& request : requests) whole_->read(request.offset, request.bytes);
}

}  // namespace tiercel
