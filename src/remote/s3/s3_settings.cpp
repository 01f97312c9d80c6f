#include "remote/s3/s3_settings.h"

#include <algorithm>

#include "common/file.h"
#include "common/file_system.h"
#include "common/shared_library.h"
#include "remote/plain_text.h"
#include "remote/secrets.h"
#include "types/text.h"

namespace tiercel {
namespace {

using Profile = std::map<std::string, std::string>;

std::string first_of(std::initializer_list<std::string> texts) {
  const auto* found = std::ranges::find_if(texts, [](const std::string& text) { return !text.empty(); });
  return found == texts.end() ? "" : *found;
}

std::string variable(const char* name) { return environment_variable(name).value_or(""); }

// Empty if there is no such file.
std::string read_profile_file(const std::string& path) {
  constexpr std::uint64_t kMaxBytes = std::uint64_t{16} << 20;
  if (path.empty() || !local_file_system().open(path, false)) return {};
  const std::unique_ptr<File> file = open_file(path);
  if (file->size_bytes() > kMaxBytes)
    throw Error(ErrorCode::kLimitExceeded, "\"{}\" is too large for an AWS profile file", path);
  std::string text(file->size_bytes(), '\0');
  file->read(0, std::as_writable_bytes(std::span(text)));
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

// Adds the keys of [name] or [profile name] that `profile` lacks.
void add_section(std::string_view text, const std::string& name, Profile& profile) {
  bool is_wanted = false;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = trim_ascii_space(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (line.starts_with('[')) {
      const std::string_view title = trim_ascii_space(line.substr(1, line.find(']') - 1));
      is_wanted = title == name || title == "profile " + name;
    } else if (const std::size_t equals = line.find('='); is_wanted && equals != line.npos) {
      profile.emplace(ascii_lower(trim_ascii_space(line.substr(0, equals))), trim_ascii_space(line.substr(equals + 1)));
    }
  }
}

// `name` is empty for the default, which need not exist.
Profile read_profile(const std::string& name) {
  const std::string home = variable("HOME");
  Profile profile;
  for (const auto& [setting, file] :
       {std::pair("AWS_SHARED_CREDENTIALS_FILE", "credentials"), {"AWS_CONFIG_FILE", "config"}}) {
    const std::string path = first_of({variable(setting), home.empty() ? "" : home + "/.aws/" + file});
    add_section(read_profile_file(path), first_of({name, "default"}), profile);
  }
  if (profile.empty() && !name.empty())
    throw Error(ErrorCode::kInvalidArgument, "there is no AWS profile named \"{}\"", name);
  return profile;
}

// A profile that a secret names comes before the environment, and AWS_PROFILE after it.
S3Settings ambient_settings(const std::string& profile_name) {
  Profile profile = read_profile(first_of({profile_name, variable("AWS_PROFILE")}));
  S3Credentials credentials{variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                            variable("AWS_SESSION_TOKEN")};
  if (credentials.key_id.empty() || !profile_name.empty()) {
    credentials = {profile["aws_access_key_id"], profile["aws_secret_access_key"], profile["aws_session_token"]};
  }
  return {
      .credentials = credentials,
      .region = first_of({variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"), profile["region"]}),
      .endpoint = first_of({variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"), profile["endpoint_url"]})};
}

// The region becomes part of a host's name.
void check_region(std::string_view region) {
  if (!std::ranges::all_of(region, [](char c) { return is_ascii_alphanumeric(c) || c == '-' || c == '_'; })) {
    throw Error(ErrorCode::kInvalidArgument, "an S3 region must be like 'eu-west-1'");
  }
}

void apply_secret(const Secret& secret, S3Settings& settings) {
  if (!secret.option("key_id").empty()) {
    settings.credentials = {secret.option("key_id"), secret.option("secret"), secret.option("session_token")};
  }
  settings.region = first_of({secret.option("region"), settings.region});
  settings.url_style = ascii_lower(secret.option("url_style"));
  bool use_ssl = true;
  if (!parse_boolean(first_of({secret.option("use_ssl"), "true"}), use_ssl)) {
    throw Error(ErrorCode::kInvalidArgument, "USE_SSL must be true or false");
  }
  const std::string endpoint = secret.option("endpoint");
  if (!endpoint.empty())
    settings.endpoint = is_url(endpoint) ? endpoint : (use_ssl ? "https://" : "http://") + endpoint;
}

}  // namespace

S3Settings s3_settings(const Secret* secret) {
  S3Settings settings;
  if (secret == nullptr || secret->provider == "credential_chain") {
    settings = ambient_settings(secret != nullptr ? secret->option("profile") : "");
  }
  if (secret != nullptr) apply_secret(*secret, settings);
  settings.region = first_of({settings.region, "us-east-1"});
  check_region(settings.region);
  return settings;
}

void check_s3_secret(const Secret& secret) {
  S3Settings settings;
  apply_secret(secret, settings);
  check_region(settings.region);
  if (secret.option("key_id").empty() != secret.option("secret").empty()) {
    throw Error(ErrorCode::kInvalidArgument, "KEY_ID and SECRET must be given together");
  }
  if (!settings.url_style.empty() && settings.url_style != "path" && settings.url_style != "vhost") {
    throw Error(ErrorCode::kInvalidArgument, "URL_STYLE must be 'path' or 'vhost'");
  }
  if (settings.endpoint.find_first_of("@?#") != std::string::npos) {
    throw Error(ErrorCode::kInvalidArgument, "ENDPOINT must be like 'storage.example.com:9000'");
  }
  if (!secret.option("profile").empty() && secret.provider != "credential_chain") {
    throw Error(ErrorCode::kInvalidArgument, "PROFILE needs PROVIDER credential_chain");
  }
}

}  // namespace tiercel
