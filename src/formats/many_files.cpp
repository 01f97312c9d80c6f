#include "formats/many_files.h"

#include "common/error.h"

namespace tiercel {

std::shared_ptr<const TableSource> open_files(std::string_view format, const TableFunctionCall& call,
                                              const SourceContext& context, const Schema* table) {
  if (call.arguments.size() != 1 || call.arguments[0].is_null() || call.arguments[0].type() != TypeId::kVarchar) {
    throw Error(ErrorCode::kInvalidArgument, "read_{}() takes the path of a file, or a pattern, as text", format);
  }
  const std::vector<std::string> paths = context.files->glob(call.arguments[0].as_string());
  if (paths.size() != 1) throw Error(ErrorCode::kUnsupported, "reading several {} files is not supported", format);
  return find_file_format(format)->open({context.files->open(paths[0]), call.named_arguments, context, table});
}

}  // namespace tiercel
