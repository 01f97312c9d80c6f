#include "remote/secrets.h"

#include <algorithm>

#include "common/ascii.h"
#include "remote/s3/s3_settings.h"

namespace tiercel {
namespace {

using Option = syntax::CreateSecret::Option;

struct KnownOption {
  std::string_view type;
  std::string_view name;
  bool is_shown;
};

constexpr KnownOption kOptions[] = {{"s3", "key_id", false},         {"s3", "secret", false},
                                    {"s3", "session_token", false},  {"s3", "region", true},
                                    {"s3", "endpoint", true},        {"s3", "url_style", true},
                                    {"s3", "use_ssl", true},         {"s3", "profile", true},
                                    {"http", "bearer_token", false}, {"http", "extra_http_headers", false}};

const KnownOption& find_option(std::string_view type, std::string_view name) {
  std::vector<std::string> names = {"scope"};
  for (const KnownOption& option : kOptions) {
    if (option.type != type) continue;
    if (option.name == name) return option;
    names.emplace_back(option.name);
  }
  throw Error(ErrorCode::kUnsupported, "the option \"{}\" of an {} secret is not supported", name, type)
      .suggest(closest_name(name, names));
}

std::string single_value(const Option& option) {
  if (option.values.size() != 1 || !option.keys.empty()) {
    throw Error(ErrorCode::kInvalidArgument, "the option \"{}\" takes one value", option.name);
  }
  require_valid_header(option.name, option.values[0]);
  return option.values[0];
}

std::string take_word(std::map<std::string, const Option*>& given, const std::string& name, std::string fallback) {
  const auto node = given.extract(name);
  return node ? ascii_lower(single_value(*node.mapped())) : std::move(fallback);
}

// In the form that the URLs of requests have.
std::string normal_scope(const std::string& type, const std::string& scope) {
  if (type == "s3" && scope.starts_with("s3://") && scope.find('@') >= scope.find('/', 5)) return scope;
  if (type == "http" && (scope == "http://" || scope == "https://")) return scope;
  const std::optional<Url> url = type == "http" ? Url::parse(scope) : std::nullopt;
  if (url) return url->origin + url->path;
  throw Error(ErrorCode::kInvalidArgument, "the scope of an {} secret must be like '{}'", type,
              type == "s3" ? "s3://bucket/folder/" : "https://example.com/folder/");
}

bool is_in_scope(std::string_view url, std::string_view scope) {
  if (!url.starts_with(scope)) return false;
  const bool ends_in_host = scope.find('/', scope.find("://") + 3) == scope.npos && !scope.ends_with("://");
  return !ends_in_host || url.substr(scope.size()).starts_with('/');
}

void add_headers(const Option& option, Secret& secret) {
  if (option.keys.size() != option.values.size()) {
    throw Error(ErrorCode::kInvalidArgument, "EXTRA_HTTP_HEADERS takes a map, such as MAP {{'X-Api-Key': '...'}}");
  }
  for (std::size_t i = 0; i < option.keys.size(); ++i) {
    require_valid_header(option.keys[i], option.values[i]);
    secret.headers[ascii_lower(option.keys[i])] = option.values[i];
  }
  secret.options[option.name];
}

void finish_http(Secret& secret) {
  if (secret.scope.empty()) {
    throw Error(ErrorCode::kInvalidArgument, "an http secret needs a SCOPE, or it would be sent to every server")
        .hint("add SCOPE 'https://example.com'");
  }
  const std::string token = secret.option("bearer_token");
  if (!token.empty()) secret.headers["authorization"] = "Bearer " + token;
}

Secret make_secret(std::span<const Option> options) {
  std::map<std::string, const Option*> given;
  for (const Option& option : options) {
    if (!given.emplace(option.name, &option).second) {
      throw Error(ErrorCode::kInvalidArgument, "the option \"{}\" is given twice", option.name);
    }
  }
  Secret secret{.type = take_word(given, "type", ""), .provider = take_word(given, "provider", "config")};
  if (secret.type.empty()) throw Error(ErrorCode::kInvalidArgument, "a secret needs TYPE s3 or TYPE http");
  if (secret.type != "s3" && secret.type != "http") {
    throw Error(ErrorCode::kUnsupported, "secrets of the type \"{}\" are not supported", secret.type);
  }
  if (secret.provider != "config" && (secret.type != "s3" || secret.provider != "credential_chain")) {
    throw Error(ErrorCode::kUnsupported, "the provider \"{}\" is not supported", secret.provider);
  }
  for (const auto& [name, option] : given) {
    if (name == "scope") {
      for (const std::string& scope : option->values) secret.scope.push_back(normal_scope(secret.type, scope));
    } else if (find_option(secret.type, name).name == "extra_http_headers") {
      add_headers(*option, secret);
    } else {
      secret.options[name] = single_value(*option);
    }
  }
  if (secret.type == "http") {
    finish_http(secret);
  } else {
    if (secret.scope.empty()) secret.scope = {"s3://"};
    check_s3_secret(secret);
  }
  return secret;
}

}  // namespace

std::string Secret::option(std::string_view name) const {
  const auto found = options.find(name);
  return found == options.end() ? "" : found->second;
}

void Secrets::create(const syntax::CreateSecret& create) {
  auto secret = std::make_shared<const Secret>(make_secret(create.options));
  const std::string name = create.name.empty() ? "__default_" + secret->type : create.name;
  const std::scoped_lock lock(mutex_);
  if (secrets_.contains(name) && !create.or_replace) {
    if (create.if_not_exists) return;
    throw Error(ErrorCode::kAlreadyExists, "a secret named \"{}\" already exists", name)
        .hint("use CREATE OR REPLACE to replace it");
  }
  secrets_[name] = std::move(secret);
}

void Secrets::drop(const syntax::DropSecret& drop) {
  const std::scoped_lock lock(mutex_);
  if (secrets_.erase(drop.name) == 0 && !drop.if_exists) {
    throw Error(ErrorCode::kInvalidArgument, "there is no secret named \"{}\"", drop.name);
  }
}

std::shared_ptr<const Secret> Secrets::find(std::string_view url) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Secret> best;
  std::size_t best_bytes = 0;
  for (const auto& [name, secret] : secrets_) {
    for (const std::string& scope : secret->scope) {
      if (scope.size() <= best_bytes || !is_in_scope(url, scope)) continue;
      best = secret;
      best_bytes = scope.size();
    }
  }
  return best;
}

std::vector<SecretSummary> Secrets::summaries() const {
  const std::scoped_lock lock(mutex_);
  std::vector<SecretSummary> summaries;
  for (const auto& [name, secret] : secrets_) {
    std::string options = fmt::format("name={};type={};provider={}", name, secret->type, secret->provider);
    for (const auto& [option, value] : secret->options) {
      options += fmt::format(";{}={}", option, find_option(secret->type, option).is_shown ? value : "redacted");
    }
    summaries.push_back({name, secret->type, secret->provider, secret->scope, std::move(options)});
  }
  return summaries;
}

}  // namespace tiercel
