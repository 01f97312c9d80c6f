// The host's Arrow data as tables.
#pragma once

#include "api/host/callbacks.h"
#include "catalog/host_tables.h"
#include "common/memory_pool.h"
#include "tiercel/arrow_owner.hpp"

namespace tiercel {

using HostProducer = HostCallbacks<tiercel_arrow_producer>;

HostTables::Opener producer_table(HostProducer producer, std::shared_ptr<MemoryPool> memory);
// Holds every batch of the stream.
HostTables::Opener kept_table(ArrowStream stream, std::shared_ptr<MemoryPool> memory);
// Can be scanned once.
HostTables::Opener streamed_table(std::string name, ArrowStream stream, std::shared_ptr<MemoryPool> memory);

}  // namespace tiercel
