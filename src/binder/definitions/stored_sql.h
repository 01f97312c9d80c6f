// The defaults and checks that the catalog keeps as text.
//
// In that text a column has no qualifier, and a sequence is 'name' if it is in the table's schema and 'schema.name'
// otherwise. So it means the same in any session, and under any name of its table or database.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "catalog/snapshot.h"
#include "common/function_ref.h"

namespace tiercel::binding {

// An expression of the table's columns, as the catalog keeps it. The field of a struct becomes (column).field.
std::string without_qualifiers(std::string_view sql, const CatalogEntry& table);

// Both replace each name by what `rename` returns for it, and leave the rest of the text as it is.
std::string rewrite_columns(std::string_view sql, FunctionRef<std::string(const std::string&)> rename);
std::string rewrite_sequences(std::string_view sql, FunctionRef<std::string(const std::string&)> rename);

// The positions of the columns that a check uses, each once, in the order of the text.
std::vector<std::size_t> columns_of(const CheckDefinition& check, const TableDefinition& table);

// What stored text calls a sequence, in a table of the schema `home`; and the way back, which gives null for none.
std::string stored_name(const CatalogSnapshot& snapshot, const CatalogEntry& sequence, EntryId home);
EntryPtr find_stored_sequence(const CatalogSnapshot& snapshot, std::string_view name, EntryId home);

// The sequences that the defaults of these columns use, each once.
std::vector<EntryId> sequences_of(std::span<const ColumnDefinition> columns, EntryId home,
                                  const CatalogSnapshot& snapshot);

}  // namespace tiercel::binding
