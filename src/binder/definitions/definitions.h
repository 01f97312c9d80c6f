// Binds CREATE, ALTER and DROP. Whatever can be refused without reading rows is refused here, before any change.
#pragma once

#include "binder/environment.h"
#include "parser/definition_syntax.h"

namespace tiercel::binding {

// create.cpp
BoundDefinition bind_definition(const syntax::CreateSchema& create, StatementState& statement);
BoundDefinition bind_definition(const syntax::CreateTable& create, StatementState& statement);
BoundDefinition bind_definition(const syntax::CreateTableAs& create, StatementState& statement);
BoundDefinition bind_definition(const syntax::CreateView& create, StatementState& statement);
BoundDefinition bind_definition(const syntax::CreateSequence& create, StatementState& statement);
BoundDefinition bind_definition(const syntax::CreateIndex& create, StatementState& statement);

// alter.cpp
BoundDefinition bind_definition(const syntax::Alter& alter, StatementState& statement);

// drop.cpp
BoundDefinition bind_definition(const syntax::Drop& drop, StatementState& statement);
// Adds the dropping of `entry` to the change. What depends on it is an error, or with `cascade` goes too.
void plan_drop(const CatalogEntry& entry, bool cascade, BoundDefinition& change);
// The same for a key of `table`, which the caller is editing and adds to the change afterwards.
void plan_key_drop(CatalogEntry& table, std::uint32_t key_id, bool cascade, BoundDefinition& change);
// What ALTER or DROP names, ready to be changed; for an index, its table. Nothing if it is missing and `if_exists`.
Located find_subject(syntax::ObjectKind kind, const syntax::Path& path, bool if_exists, const BindContext& context);

Error already_exists_error(const CatalogEntry& existing);

}  // namespace tiercel::binding
