// A statement's way to files: http://, https:// and s3:// URLs, and local paths.
#pragma once

#include "remote/remote_file.h"
#include "remote/s3/s3_path.h"
#include "remote/secrets.h"

namespace tiercel {

class UrlAccess final : public FileAccess {
 public:
  // Unless `is_allowed`, every call throws kPermission.
  UrlAccess(RemoteContext context, std::shared_ptr<const Secrets> secrets, bool is_allowed)
      : context_(std::move(context)), secrets_(std::move(secrets)), is_allowed_(is_allowed) {}

  std::unique_ptr<File> open(const std::string& path) override;
  std::unique_ptr<File> reopen(const std::string& path, const FileVersion& version) override;
  std::vector<std::string> glob(const std::string& pattern) override;
  std::unique_ptr<OutputFile> create(const std::string& path) override;

  // For the database at a URL, whose path there is shown_path(url). It outlives the statement.
  std::shared_ptr<FileSystem> open_database(const std::string& url);

 private:
  enum class Place : std::uint8_t { kLocal, kHttp, kS3 };

  // A statement sees one version of a URL, however often it opens it.
  struct OpenedUrl {
    std::shared_ptr<const RemoteObject> object;
    std::shared_ptr<const FetchedRange> tail;
    std::weak_ptr<ReadAhead> read_ahead;
  };

  Place place_of(const std::string& path) const;
  S3Settings settings_for(const S3Path& path);
  HttpTarget target_of(const std::string& url);
  static std::unique_ptr<File> make_file(OpenedUrl& opened, std::shared_ptr<const FetchedRange> tail);

  RemoteContext context_;
  std::shared_ptr<const Secrets> secrets_;
  bool is_allowed_;
  std::mutex mutex_;
  std::map<std::string, OpenedUrl> opened_;
  std::map<std::shared_ptr<const Secret>, S3Settings> s3_settings_;
};

}  // namespace tiercel
