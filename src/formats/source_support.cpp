#include "formats/source_support.h"

#include <algorithm>
#include <unordered_map>

#include "common/ascii.h"
#include "common/error.h"
#include "common/file.h"

namespace tiercel {

std::vector<std::string> files_named_by(std::string_view function, const TableFunctionCall& call) {
  if (call.arguments.size() != 1 || call.arguments[0].is_null() || call.arguments[0].type() != TypeId::kVarchar) {
    throw Error(ErrorCode::kInvalidArgument, "{}() takes the path of a file, or a pattern, as text", function);
  }
  const std::string& pattern = call.arguments[0].as_string();
  for (const std::string_view scheme : {"http://", "https://", "s3://"}) {
    if (pattern.starts_with(scheme)) throw Error(ErrorCode::kUnsupported, "reading from {} is not supported", scheme);
  }
  std::vector<std::string> paths = glob_files(pattern);
  if (paths.empty()) throw Error(ErrorCode::kIo, "no file matches \"{}\"", pattern);
  return paths;
}

void make_names_unique(Schema& schema) {
  std::unordered_map<std::string, std::size_t> uses;
  for (const Field& field : schema) uses.emplace(ascii_lower(field.name), 0);
  for (Field& field : schema) {
    std::size_t& use_count = uses[ascii_lower(field.name)];
    if (use_count == 0) {
      use_count = 1;
      continue;
    }
    const std::string repeated = field.name;
    do {
      field.name = fmt::format("{}_{}", repeated, use_count++);
    } while (!uses.emplace(ascii_lower(field.name), 1).second);
  }
}

MorselMap::Place MorselMap::locate(std::size_t morsel) const {
  const auto part = static_cast<std::size_t>(std::ranges::upper_bound(ends_, morsel) - ends_.begin());
  return {part, morsel - (part == 0 ? 0 : ends_[part - 1])};
}

}  // namespace tiercel
