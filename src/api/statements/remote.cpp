#include "api/statements/remote.h"

#include "remote/url_access.h"

namespace tiercel {
namespace {

std::shared_ptr<UrlAccess> url_access(const StatementScope& scope) {
  const Settings& settings = scope.settings();
  Database& database = *scope.database;
  RemoteContext context{{database.http_connections(), settings.http, scope.interrupted},
                        database.memory(),
                        settings.spill.temp.directory};
  return std::make_shared<UrlAccess>(std::move(context), database.secrets(), settings.enable_external_access);
}

}  // namespace

std::shared_ptr<FileAccess> file_access(const StatementScope& scope) { return url_access(scope); }

StoreOptions remote_store_options(const syntax::Attach& attach, const StatementScope& scope) {
  if (attach.read_only == false)
    throw Error(ErrorCode::kReadOnly, "a database at a URL can only be attached READ_ONLY");
  StoreOptions options{.path = shown_path(attach.path), .read_only = true};
  options.remote = url_access(scope)->open_database(attach.path);
  options.file_system = options.remote.get();
  return options;
}

std::vector<SecretSummary> StatementScope::secrets() const { return database->secrets()->summaries(); }

void perform(const syntax::CreateSecret& create, const StatementRun& statement) {
  statement.scope->database->secrets()->create(create);
}

void perform(const syntax::DropSecret& drop, const StatementRun& statement) {
  statement.scope->database->secrets()->drop(drop);
}

}  // namespace tiercel
