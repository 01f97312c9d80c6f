// Where S3 is, and as whom to ask: from a secret, or else from the AWS_* environment variables and the AWS profile
// files. No service is ever asked for credentials.
#pragma once

#include <string>

namespace tiercel {

struct Secret;

struct S3Credentials {
  std::string key_id;  // Empty for requests that are not signed.
  std::string secret;
  std::string session_token;
};

struct S3Settings {
  S3Credentials credentials;
  std::string region;
  std::string endpoint;   // With its scheme. Empty for Amazon's.
  std::string url_style;  // "path", "vhost", or empty for the one that suits the endpoint.
};

// `secret` may be null.
S3Settings s3_settings(const Secret* secret);

// Throws kInvalidArgument for options that cannot work.
void check_s3_secret(const Secret& secret);

}  // namespace tiercel
