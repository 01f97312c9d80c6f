#include "api/statements/databases.h"

#include "api/statements/remote.h"
#include "common/ascii.h"

namespace tiercel {

std::shared_ptr<Store> require_store(std::string_view name, Session& session) {
  if (name.empty()) name = session.current_schema().database;
  if (std::shared_ptr<Store> store = session.find_store(name)) return store;
  throw Error(ErrorCode::kUnknownTable, "there is no database named \"{}\"", name);
}

void perform(const syntax::Attach& attach, const StatementRun& statement) {
  const Settings& settings = statement.scope->settings();
  StoreOptions options = is_url(attach.path) ? remote_store_options(attach, *statement.scope)
                                             : store_options(attach.path, attach.read_only.value_or(false));
  if (!options.path.empty() && !options.remote) {
    if (!settings.enable_external_access) {
      throw Error(ErrorCode::kPermission, "ATTACH cannot open files, because enable_external_access is off");
    }
    options.read_only = attach.read_only.value_or(settings.read_only);
  }
  if (attach.row_group_rows) {
    options.row_group_rows = *attach.row_group_rows;
    if (options.row_group_rows == 0 || options.row_group_rows % kBatchRows != 0 ||
        options.row_group_rows > kMaxRowGroupRows) {
      throw Error(ErrorCode::kInvalidArgument, "ROW_GROUP_SIZE must be a multiple of {}, up to {}", kBatchRows,
                  kMaxRowGroupRows);
    }
  }
  const IfAttached if_attached = attach.or_replace      ? IfAttached::kReplace
                                 : attach.if_not_exists ? IfAttached::kSkip
                                                        : IfAttached::kFail;
  statement.session.attachments().attach(attach.name, options, if_attached);
}

void perform(const syntax::Detach& detach, const StatementRun& statement) {
  if (equal_ignoring_case(detach.name, statement.session.current_schema().database)) {
    throw Error(ErrorCode::kInvalidQuery, "cannot detach \"{}\": it is the current database", detach.name)
        .hint("choose another with USE");
  }
  statement.session.attachments().detach(detach.name, detach.if_exists);
}

}  // namespace tiercel
