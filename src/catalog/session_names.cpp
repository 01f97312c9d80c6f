// How a session resolves names.
#include "catalog/session.h"
#include "common/ascii.h"
#include "common/error.h"

namespace tiercel {
namespace {

[[noreturn]] void throw_unknown_schema(std::span<const std::string> qualifiers, const Attachments& attachments) {
  if (qualifiers.size() > 2) {
    throw Error(ErrorCode::kSyntax, "a name has at most three parts: database.schema.name");
  }
  if (qualifiers.size() == 2 && (attachments.find(qualifiers[0]) || qualifiers[0] == kTemporaryDatabase)) {
    throw Error(ErrorCode::kUnknownTable, "database \"{}\" has no schema \"{}\"", qualifiers[0], qualifiers[1]);
  }
  std::vector<std::string> names;
  for (const std::shared_ptr<Store>& store : attachments.stores()) names.push_back(store->name());
  throw Error(ErrorCode::kUnknownTable, "there is no {} named \"{}\"",
              qualifiers.size() == 2 ? "database" : "schema or database", qualifiers[0])
      .suggest(closest_name(qualifiers[0], names));
}

}  // namespace

SchemaName schema_name_of(const Transaction& transaction, const CatalogEntry& entry) {
  return {transaction.store()->name(), transaction.view().find(entry.schema)->name};
}

std::shared_ptr<Store> Session::find_store(std::string_view name) {
  return equal_ignoring_case(name, kTemporaryDatabase) ? ensure_temporary_store() : attachments_.find(name);
}

const std::shared_ptr<Store>& Session::ensure_temporary_store() {
  if (!temporary_) {
    temporary_ = attachments_.make_temporary_store();
    ++naming_changes_;
  }
  return temporary_;
}

Located Session::find_schema(const SchemaName& name) {
  const std::shared_ptr<Store> store = find_store(name.database);
  if (!store) return {};
  Transaction& found = transaction(store);
  return {&found, found.view().find(EntryKind::kSchema, kNoEntry, name.schema)};
}

Located Session::find_schema(std::span<const std::string> qualifiers) {
  Located schema;
  if (qualifiers.empty()) {
    schema = find_schema(current_schema_);
    if (schema) return schema;
    throw Error(ErrorCode::kUnknownTable, "the current schema, {}.{}, no longer exists", current_schema_.database,
                current_schema_.schema)
        .hint("choose another with USE");
  }
  if (qualifiers.size() == 2) schema = find_schema({qualifiers[0], qualifiers[1]});
  if (qualifiers.size() == 1) {
    schema = find_schema({current_schema_.database, qualifiers[0]});
    const Located in_database = find_schema(SchemaName{qualifiers[0]});
    if (schema && in_database) {
      throw Error(ErrorCode::kAmbiguousName, "\"{}\" names both a schema and a database", qualifiers[0])
          .hint("write database.schema.name");
    }
    if (!schema) schema = in_database;
  }
  if (!schema) throw_unknown_schema(qualifiers, attachments_);
  return schema;
}

std::vector<SchemaName> Session::search_path(const SchemaName* home) const {
  std::vector<SchemaName> path;
  if (temporary_) path.push_back({std::string(kTemporaryDatabase)});
  if (home != nullptr) path.push_back(*home);
  path.push_back(current_schema_);
  if (current_schema_.schema != SchemaName().schema) path.push_back({current_schema_.database});
  return path;
}

Located Session::search(std::span<const std::string> qualifiers, const SchemaName* home, Finder finder) {
  const auto find_in = [&](const Located& schema) {
    return schema ? Located{schema.transaction, finder(schema.transaction->view(), schema.entry->id)} : Located{};
  };
  if (qualifiers.empty()) {
    for (const SchemaName& schema : search_path(home)) {
      if (Located found = find_in(find_schema(schema))) return found;
    }
    return {};
  }
  if (qualifiers.size() == 1) {
    // schema.name is also looked for among the temporary objects, and in the database of the view that says it.
    if (Located found = temporary_ ? find_in(find_schema({temporary_->name(), qualifiers[0]})) : Located{})
      return found;
    if (Located found = home != nullptr ? find_in(find_schema({home->database, qualifiers[0]})) : Located{}) {
      return found;
    }
  }
  return find_in(find_schema(qualifiers));
}

Located Session::look_up(EntryKind kind, std::span<const std::string> path, const SchemaName* home) {
  const std::span<const std::string> qualifiers = path.first(path.size() - 1);
  if (kind == EntryKind::kSchema) {
    if (qualifiers.size() > 1) throw Error(ErrorCode::kSyntax, "a schema's name has at most two parts");
    return find_schema({qualifiers.empty() ? current_schema_.database : qualifiers[0], path.back()});
  }
  return search(qualifiers, home, [&](const CatalogSnapshot& snapshot, EntryId schema) {
    return snapshot.find(kind, schema, path.back());
  });
}

Located Session::find(EntryKind kind, std::span<const std::string> path, const SchemaName* home) {
  Located found = look_up(kind, path, home);
  if (found) found.transaction->keep_snapshot();
  return found;
}

Located Session::find_for_writing(EntryKind kind, std::span<const std::string> path, const WriteContext& write) {
  if (kind == EntryKind::kTable && path.size() == 1 && host_tables_.find(path[0]) != nullptr) {
    throw Error(ErrorCode::kReadOnly, "\"{}\" is data that the host has registered, and cannot be changed", path[0])
        .hint("unregister it, or name a table that it hides with its schema");
  }
  Located found = look_up(kind, path, nullptr);
  while (found && begin_writing(*found.transaction, write)) found = look_up(kind, path, nullptr);
  return found;
}

Located Session::find_index_for_writing(std::span<const std::string> path, const WriteContext& write) {
  while (true) {
    Located found = search(path.first(path.size() - 1), nullptr, [&](const CatalogSnapshot& snapshot, EntryId schema) {
      return snapshot.find_table_with_index(schema, path.back());
    });
    if (!found || !begin_writing(*found.transaction, write)) return found;
  }
}

Located Session::schema_for_writing(std::span<const std::string> qualifiers, bool temporary,
                                    const WriteContext& write) {
  const auto find_target = [&] {
    if (!temporary) return find_schema(qualifiers);
    Located schema = find_schema(SchemaName{std::string(kTemporaryDatabase)});
    const bool names_main = qualifiers.size() == 1 && equal_ignoring_case(qualifiers[0], schema.entry->name);
    if (!qualifiers.empty() && !names_main && find_schema(qualifiers).transaction != schema.transaction) {
      throw Error(ErrorCode::kInvalidQuery, "a temporary object can only be in the database \"{}\"",
                  kTemporaryDatabase);
    }
    return schema;
  };
  Located schema = find_target();
  while (begin_writing(*schema.transaction, write)) schema = find_target();
  return schema;
}

std::vector<std::string> Session::visible_names(EntryKind kind) {
  std::vector<std::string> names;
  for (const SchemaName& name : search_path(nullptr)) {
    const Located schema = find_schema(name);
    if (!schema) continue;
    const EntryName wanted(kind, schema.entry->id, "");
    const Definitions& definitions = *schema.transaction->view().definitions();
    for (auto named = definitions.names.lower_bound(wanted);
         named != definitions.names.end() && named->first.schema == wanted.schema && named->first.space == wanted.space;
         ++named) {
      names.push_back(definitions.entries.at(named->second)->name);
    }
  }
  return names;
}

void Session::use(std::span<const std::string> qualifiers) {
  const Located schema = find_schema(qualifiers);
  current_schema_ = {schema.transaction->store()->name(), schema.entry->name};
  ++naming_changes_;
}

}  // namespace tiercel
