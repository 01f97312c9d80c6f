#pragma once

#include <string>
#include <vector>

namespace tiercel {

// What may be shown of a secret.
struct SecretSummary {
  std::string name;
  std::string type;
  std::string provider;
  std::vector<std::string> scope;
  std::string options;  // "region=eu-west-1;secret=redacted"
};

}  // namespace tiercel
