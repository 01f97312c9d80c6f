// The C interface to the host's Arrow data as tables.
#include "api/c_handles.h"
#include "api/c_values.h"
#include "api/host/host_sources.h"

using namespace tiercel;

namespace {

HostTables& tables_of(tiercel_connection* connection) {
  return not_null(connection, "connection")->connection->session().host_tables();
}

const std::shared_ptr<MemoryPool>& memory_of(tiercel_connection* connection) {
  return not_null(connection, "connection")->connection->database()->memory();
}

ArrowStream take(ArrowArrayStream* stream) { return ArrowStream::moved_from(*not_null(stream, "stream")); }

}  // namespace

tiercel_error* tiercel_register_producer(tiercel_connection* connection, const char* name,
                                         const tiercel_arrow_producer* producer) {
  return guard([&] {
    HostProducer owned(not_null(producer, "producer"));
    tables_of(connection).add(checked_name(name), producer_table(std::move(owned), memory_of(connection)));
  });
}

tiercel_error* tiercel_register_table(tiercel_connection* connection, const char* name, ArrowArrayStream* stream) {
  return guard([&] {
    ArrowStream owned = take(stream);
    tables_of(connection).add(checked_name(name), kept_table(std::move(owned), memory_of(connection)));
  });
}

tiercel_error* tiercel_register_stream(tiercel_connection* connection, const char* name, ArrowArrayStream* stream) {
  return guard([&] {
    ArrowStream owned = take(stream);
    const std::string table(checked_name(name));
    tables_of(connection).add(table, streamed_table(table, std::move(owned), memory_of(connection)));
  });
}

tiercel_error* tiercel_unregister(tiercel_connection* connection, const char* name) {
  return guard([&] { tables_of(connection).remove(checked_name(name)); });
}

tiercel_error* tiercel_set_replacement_scan(tiercel_connection* connection, const tiercel_replacement_scan* scan) {
  return guard([&] {
    HostCallbacks<tiercel_replacement_scan> owned(scan);
    HostTables& tables = tables_of(connection);
    if (scan == nullptr) {
      tables.replacement = nullptr;
      tables.replacement_query = nullptr;
      return;
    }
    not_null(scan->find, "find");
    const auto finder = shared(owned);
    tables.replacement_query = [finder](const std::string& name) {
      const char* sql = nullptr;
      if ((*finder)->find_query != nullptr) finder->call(&tiercel_replacement_scan::find_query, name.c_str(), &sql);
      return std::string(sql != nullptr ? sql : "");
    };
    tables.replacement = [finder, memory = memory_of(connection)](const std::string& name) {
      HostProducer producer;
      finder->call(&tiercel_replacement_scan::find, name.c_str(), producer.get());
      const bool is_known = producer->get_schema != nullptr || producer->scan != nullptr;
      return is_known ? producer_table(std::move(producer), memory)() : nullptr;
    };
  });
}
