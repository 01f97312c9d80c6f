// From s3://bucket/key to signed HTTP requests.
#pragma once

#include "remote/http_client.h"
#include "remote/s3/s3_settings.h"

namespace tiercel {

struct S3Path {
  // The key is taken as it is: no character in it escapes another. Throws kInvalidArgument.
  static S3Path parse(const std::string& url);

  std::string text() const { return "s3://" + bucket + "/" + key; }

  std::string bucket;
  std::string key;  // Empty for the bucket itself.
};

HttpTarget s3_target(const S3Path& path, const S3Settings& settings);

}  // namespace tiercel
