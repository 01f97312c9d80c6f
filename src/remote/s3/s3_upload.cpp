#include "remote/s3/s3_upload.h"

#include <algorithm>

#include "remote/s3/s3_xml.h"

namespace tiercel {
namespace {

// S3 takes 10,000 parts, each but the last of at least 5 MiB. Doubling them now and then reaches its largest object.
constexpr std::size_t kFirstPartBytes = std::size_t{8} << 20;
constexpr std::size_t kPartsOfOneSize = 1000;
constexpr std::size_t kMaxPartsAtOnce = 4;
// Parts wait for one another only while they take less than this share of the memory that is left.
constexpr std::size_t kShareOfMemory = 8;
constexpr std::chrono::seconds kAbortTimeout{2};

// It grows, since a partitioned copy has many small files open.
struct Part {
  Buffer buffer;
  std::size_t size_bytes = 0;

  std::span<const std::byte> bytes() const { return {buffer.data(), size_bytes}; }
};

class S3Upload final : public OutputFile {
 public:
  S3Upload(RemoteContext context, HttpTarget target) : context_(std::move(context)), target_(std::move(target)) {}
  S3Upload(const S3Upload&) = delete;
  ~S3Upload() override {
    if (!upload_id_.empty()) abort();
  }

  const std::string& path() const override { return target_.shown; }

  void append(std::span<const std::byte> bytes) override {
    while (!bytes.empty()) {
      if (waiting_.back().size_bytes == part_bytes()) start_part();
      const std::size_t count = std::min(bytes.size(), part_bytes() - waiting_.back().size_bytes);
      add_to_part(waiting_.back(), bytes.first(count));
      bytes = bytes.subspan(count);
    }
  }

  void commit() override {
    if (upload_id_.empty() && waiting_.size() == 1) {
      perform({.method = "PUT", .body = waiting_[0].bytes()});
    } else {
      send_waiting();
      complete();
    }
    waiting_.clear();
  }

 private:
  // Of the last one that is waiting.
  std::size_t part_bytes() const { return kFirstPartBytes << (tags_.size() + waiting_.size() - 1) / kPartsOfOneSize; }

  void add_to_part(Part& part, std::span<const std::byte> bytes) const {
    const std::size_t needed_bytes = part.size_bytes + bytes.size();
    if (needed_bytes > part.buffer.size()) {
      Buffer larger = context_.memory->allocate(std::min(2 * needed_bytes, part_bytes()));
      std::ranges::copy(part.bytes(), larger.data());
      part.buffer = std::move(larger);
    }
    std::ranges::copy(bytes, part.buffer.data() + std::exchange(part.size_bytes, needed_bytes));
  }

  void start_part() {
    const bool is_short_of_memory =
        waiting_.size() * part_bytes() > context_.memory->available_bytes() / kShareOfMemory;
    if (waiting_.size() == kMaxPartsAtOnce || is_short_of_memory) send_waiting();
    waiting_.emplace_back();
  }

  HttpResponse perform(HttpExchange exchange) const {
    context_.client.perform(target_, exchange);
    if (!exchange.response.is_success()) throw target_.failure("write", exchange.response);
    return std::move(exchange.response);
  }

  std::string upload_query() const { return "uploadId=" + percent_encode(upload_id_); }

  void send_waiting() {
    if (upload_id_.empty()) {
      const HttpResponse response = perform({.method = "POST", .query = "uploads="});
      upload_id_ = xml_text(response.body, "UploadId");
      if (upload_id_.empty()) throw target_.failure("write", response);
    }
    std::vector<HttpExchange> exchanges;
    for (const Part& part : waiting_) {
      const std::size_t number = tags_.size() + exchanges.size() + 1;
      exchanges.push_back(
          {.method = "PUT", .query = fmt::format("partNumber={}&{}", number, upload_query()), .body = part.bytes()});
    }
    context_.client.perform(target_, exchanges);
    for (const HttpExchange& exchange : exchanges) {
      if (!exchange.response.is_success()) throw target_.failure("write", exchange.response);
      tags_.emplace_back(exchange.response.header("etag"));
    }
    waiting_.clear();
  }

  void complete() {
    std::string xml = "<CompleteMultipartUpload>";
    for (std::size_t i = 0; i < tags_.size(); ++i) {
      xml += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", i + 1, xml_escape(tags_[i]));
    }
    xml += "</CompleteMultipartUpload>";
    const HttpResponse response =
        perform({.method = "POST", .query = upload_query(), .body = std::as_bytes(std::span(xml))});
    // The status is sent before the work is done, so a failure may come with 200.
    if (response.body.find("<CompleteMultipartUploadResult") == std::string::npos)
      throw target_.failure("write", response);
    upload_id_.clear();
  }

  // It runs even if the statement was interrupted, and so waits only briefly.
  void abort() noexcept {
    try {
      context_.client.interrupted = std::make_shared<std::atomic<bool>>(false);
      context_.client.options.timeout = kAbortTimeout;
      context_.client.options.retries = 0;
      perform({.method = "DELETE", .query = upload_query()});
    } catch (const std::exception&) {
      // The statement reports the failure that led here.
    }
  }

  RemoteContext context_;
  HttpTarget target_;
  std::vector<Part> waiting_ = std::vector<Part>(1);
  std::vector<std::string> tags_;  // Of the parts that were sent.
  std::string upload_id_;          // Empty unless an upload in parts is open.
};

}  // namespace

std::unique_ptr<OutputFile> make_s3_upload(RemoteContext context, HttpTarget target) {
  return std::make_unique<S3Upload>(std::move(context), std::move(target));
}

}  // namespace tiercel
