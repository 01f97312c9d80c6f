// A relation behind the scan interface. A morsel is a range of a table's pages, which a worker copies by itself.
// What has no pages, or is found quicker through an index, is copied once into a spool, and cut into morsels there.
#pragma once

#include "common/spool.h"
#include "remote/postgres/relation.h"
#include "types/table_source.h"

namespace tiercel::postgres {

// `spool` outlives the source.
std::shared_ptr<const TableSource> make_source(Relation relation, Spool& spool);

}  // namespace tiercel::postgres
