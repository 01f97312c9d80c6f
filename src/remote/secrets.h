// The credentials that CREATE SECRET gave a database. They live in memory only, outside transactions, and any thread
// may use them.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "parser/control_syntax.h"
#include "remote/http_client.h"
#include "remote/secret_summary.h"

namespace tiercel {

struct Secret {
  std::string type;
  std::string provider;
  std::vector<std::string> scope;  // Starts of URLs.
  std::map<std::string, std::string, std::less<>> options;
  HttpHeaders headers;  // Of the type http.

  // Empty if it was not given.
  std::string option(std::string_view name) const;
};

class Secrets {
 public:
  void create(const syntax::CreateSecret& create);
  void drop(const syntax::DropSecret& drop);

  // The one with the longest scope that `url` starts with, or null. A scope never ends inside a host or a bucket.
  std::shared_ptr<const Secret> find(std::string_view url) const;
  std::vector<SecretSummary> summaries() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Secret>> secrets_;
};

}  // namespace tiercel
