#include "api/host/host_sources.h"

#include <atomic>

#include "formats/arrow/arrow_producer.h"

namespace tiercel {
namespace {

void require_columns(const std::vector<ArrowField>& fields) {
  if (fields.empty()) throw Error(ErrorCode::kInvalidArgument, "the Arrow schema has no column");
}

struct OneShotStream {
  ArrowStream stream;
  std::atomic<bool> is_taken = false;
};

}  // namespace

HostTables::Opener producer_table(HostProducer given, std::shared_ptr<MemoryPool> memory) {
  not_null(given->get_schema, "get_schema");
  not_null(given->scan, "scan");
  return [producer = shared(given), memory = std::move(memory)] {
    ArrowOwner<ArrowSchema> schema;
    producer->call(&tiercel_arrow_producer::get_schema, schema.get());
    std::vector<ArrowField> fields = import_arrow_schema(*schema);
    require_columns(fields);
    const auto open = [producer](const tiercel_scan_request& request) {
      ArrowStream stream;
      producer->call(&tiercel_arrow_producer::scan, &request, stream.get());
      return stream;
    };
    return make_producer_source({std::move(fields), (*producer)->estimated_rows, open}, memory);
  };
}

HostTables::Opener kept_table(ArrowStream stream, std::shared_ptr<MemoryPool> memory) {
  ArrowStreamReader reader(*stream.get(), std::move(memory));
  require_columns(reader.fields());
  return [source = make_arrow_source(reader.read_all())] { return source; };
}

HostTables::Opener streamed_table(std::string name, ArrowStream stream, std::shared_ptr<MemoryPool> memory) {
  std::vector<ArrowField> fields = ArrowStreamReader(*stream.get(), memory).fields();
  require_columns(fields);
  const auto once = std::make_shared<OneShotStream>();
  once->stream = std::move(stream);
  const auto open = [once, name = std::move(name)](const tiercel_scan_request& /*request*/) {
    if (!once->is_taken.exchange(true)) return std::move(once->stream);
    throw Error(ErrorCode::kInvalidQuery, "\"{}\" is an Arrow stream, which has already been read", name)
        .hint("register it as a table, or copy it into one, to read it more than once");
  };
  return [source = make_producer_source({std::move(fields), 0, open}, std::move(memory))] { return source; };
}

}  // namespace tiercel
