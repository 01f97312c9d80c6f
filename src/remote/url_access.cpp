#include "remote/url_access.h"

#include "common/ascii.h"
#include "common/file_errors.h"
#include "remote/remote_database.h"
#include "remote/s3/s3_listing.h"
#include "remote/s3/s3_upload.h"

namespace tiercel {
namespace {

// The tails of any further files last only until they are closed.
constexpr std::size_t kMaxKeptTails = 256;

}  // namespace

UrlAccess::Place UrlAccess::place_of(const std::string& path) const {
  if (!is_allowed_) {
    throw Error(ErrorCode::kPermission, "cannot reach \"{}\", because enable_external_access is off", shown_path(path));
  }
  if (!is_url(path)) return Place::kLocal;
  require_no_zero_byte(path);
  const std::string scheme = ascii_lower(path.substr(0, path.find(':')));
  if (scheme == "http" || scheme == "https") return Place::kHttp;
  if (scheme == "s3") return Place::kS3;
  throw Error(ErrorCode::kUnsupported, "URLs that start with {}:// are not supported", scheme)
      .hint("Tiercel reads http://, https:// and s3://");
}

S3Settings UrlAccess::settings_for(const S3Path& path) {
  const std::shared_ptr<const Secret> secret = secrets_->find(path.text());
  const std::scoped_lock lock(mutex_);
  if (!s3_settings_.contains(secret)) s3_settings_.emplace(secret, s3_settings(secret.get()));
  return s3_settings_.at(secret);
}

HttpTarget UrlAccess::target_of(const std::string& url) {
  if (place_of(url) == Place::kS3) {
    const S3Path path = S3Path::parse(url);
    return s3_target(path, settings_for(path));
  }
  std::optional<Url> parsed = Url::parse(url);
  if (!parsed) throw Error(ErrorCode::kInvalidArgument, "\"{}\" is not a valid URL", shown_path(url));
  HttpTarget target{.shown = shown_path(url), .url = std::move(*parsed)};
  if (const std::shared_ptr<const Secret> secret = secrets_->find(target.url.text())) {
    target.authorize = [secret](const HttpExchange& /*exchange*/, const Url& /*url*/, HttpHeaders& headers) {
      headers.insert(secret->headers.begin(), secret->headers.end());
    };
  }
  return target;
}

std::unique_ptr<File> UrlAccess::make_file(OpenedUrl& opened, std::shared_ptr<const FetchedRange> tail) {
  std::shared_ptr<ReadAhead> read_ahead = opened.read_ahead.lock();
  if (!read_ahead) opened.read_ahead = read_ahead = std::make_shared<ReadAhead>();
  return make_remote_file(opened.object, std::move(tail), std::move(read_ahead));
}

std::unique_ptr<File> UrlAccess::open(const std::string& path) {
  if (place_of(path) == Place::kLocal) return FileAccess::open(path);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = opened_.find(path); found != opened_.end())
      return make_file(found->second, found->second.tail);
  }
  const auto object = std::make_shared<RemoteObject>(context_, target_of(path));
  const RemoteObject::Opening opening = object->open(RemoteObject::End::kTail, kRemoteTailBytes);
  if (!opening.response.is_success()) throw object->target().failure("open", opening.response);
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] =
      opened_.emplace(path, OpenedUrl{object, opened_.size() < kMaxKeptTails ? opening.bytes : nullptr});
  return make_file(entry->second, is_new ? opening.bytes : entry->second.tail);
}

std::unique_ptr<File> UrlAccess::reopen(const std::string& path, const FileVersion& version) {
  return place_of(path) == Place::kLocal ? FileAccess::reopen(path, version) : open(path);
}

std::vector<std::string> UrlAccess::glob(const std::string& pattern) {
  const Place place = place_of(pattern);
  if (place == Place::kLocal) return FileAccess::glob(pattern);
  if (place == Place::kHttp) return {pattern};
  const S3Path path = S3Path::parse(pattern);
  return glob_s3(path, settings_for(path), context_.client);
}

std::unique_ptr<OutputFile> UrlAccess::create(const std::string& path) {
  const Place place = place_of(path);
  if (place == Place::kLocal) return FileAccess::create(path);
  if (place == Place::kS3) {
    // S3 would take the bytes, and every listing would then show them as an empty folder.
    if (path.ends_with('/')) throw Error(ErrorCode::kIo, "cannot write \"{}\": it names a folder", shown_path(path));
    return make_s3_upload(context_, target_of(path));
  }
  throw Error(ErrorCode::kUnsupported, "cannot write \"{}\": writing over HTTP is not supported", shown_path(path));
}

std::shared_ptr<FileSystem> UrlAccess::open_database(const std::string& url) {
  HttpTarget file = target_of(url);
  HttpTarget log = file;
  log.shown += ".wal";
  log.url.path += ".wal";
  RemoteContext context = context_;
  context.client.interrupted = nullptr;
  return remote_file_system(std::move(context), std::move(file), std::move(log));
}

}  // namespace tiercel
