// The structs and numbers of ADBC 1.1, whose layout its specification fixes. Clients use their own copy of adbc.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tiercel/arrow_abi.h"

namespace tiercel::adbc {

inline constexpr int kVersion100 = 1'000'000;
inline constexpr int kVersion110 = 1'001'000;

enum class Status : std::uint8_t {
  kOk,
  kUnknown,
  kNotImplemented,
  kNotFound,
  kAlreadyExists,
  kInvalidArgument,
  kInvalidState,
  kInvalidData,
  kIntegrity,
  kInternal,
  kIo,
  kCancelled,
  kTimeout,
  kUnauthenticated,
  kUnauthorized,
};

enum class Depth : int { kAll, kCatalogs, kSchemas, kTables };

struct AdbcDriver;

// In `vendor_code`, it says that the struct has the two further pointers of version 1.1, which this driver leaves
// alone.
inline constexpr std::int32_t kHasPrivateData = INT32_MIN;

struct AdbcError {
  char* message;
  std::int32_t vendor_code;
  char sqlstate[5];
  void (*release)(AdbcError*);
};

struct AdbcErrorDetail {
  const char* key;
  const std::uint8_t* value;
  std::size_t value_length;
};

// AdbcDatabase, AdbcConnection and AdbcStatement.
template <typename State>
struct Handle {
  State* state;
  AdbcDriver* driver;
};
using AdbcDatabase = Handle<class DriverDatabase>;
using AdbcConnection = Handle<class DriverConnection>;
using AdbcStatement = Handle<class DriverStatement>;
struct AdbcPartitions;

template <typename... Arguments>
using Entry = Status (*)(Arguments..., AdbcError*);

template <typename Object>
struct OptionGetters {
  Entry<Object*, const char*, char*, std::size_t*> text;
  Entry<Object*, const char*, std::uint8_t*, std::size_t*> bytes;
  Entry<Object*, const char*, double*> real;
  Entry<Object*, const char*, std::int64_t*> integer;
};

template <typename Object>
struct OptionSetters {
  Entry<Object*, const char*, const std::uint8_t*, std::size_t> bytes;
  Entry<Object*, const char*, double> real;
  Entry<Object*, const char*, std::int64_t> integer;
};

struct AdbcDriver {
  void* private_data;
  void* private_manager;
  Entry<AdbcDriver*> release;

  Entry<AdbcDatabase*> database_init;
  Entry<AdbcDatabase*> database_new;
  Entry<AdbcDatabase*, const char*, const char*> database_set_option;
  Entry<AdbcDatabase*> database_release;

  Entry<AdbcConnection*> connection_commit;
  Entry<AdbcConnection*, const std::uint32_t*, std::size_t, ArrowArrayStream*> connection_get_info;
  Entry<AdbcConnection*, Depth, const char*, const char*, const char*, const char**, const char*, ArrowArrayStream*>
      connection_get_objects;
  Entry<AdbcConnection*, const char*, const char*, const char*, ArrowSchema*> connection_get_table_schema;
  Entry<AdbcConnection*, ArrowArrayStream*> connection_get_table_types;
  Entry<AdbcConnection*, AdbcDatabase*> connection_init;
  Entry<AdbcConnection*> connection_new;
  Entry<AdbcConnection*, const char*, const char*> connection_set_option;
  Entry<AdbcConnection*, const std::uint8_t*, std::size_t, ArrowArrayStream*> connection_read_partition;
  Entry<AdbcConnection*> connection_release;
  Entry<AdbcConnection*> connection_rollback;

  Entry<AdbcStatement*, ArrowArray*, ArrowSchema*> statement_bind;
  Entry<AdbcStatement*, ArrowArrayStream*> statement_bind_stream;
  Entry<AdbcStatement*, ArrowArrayStream*, std::int64_t*> statement_execute_query;
  Entry<AdbcStatement*, ArrowSchema*, AdbcPartitions*, std::int64_t*> statement_execute_partitions;
  Entry<AdbcStatement*, ArrowSchema*> statement_get_parameter_schema;
  Entry<AdbcConnection*, AdbcStatement*> statement_new;
  Entry<AdbcStatement*> statement_prepare;
  Entry<AdbcStatement*> statement_release;
  Entry<AdbcStatement*, const char*, const char*> statement_set_option;
  Entry<AdbcStatement*, const char*> statement_set_sql_query;
  Entry<AdbcStatement*, const std::uint8_t*, std::size_t> statement_set_substrait_plan;

  // A client of version 1.0 has allocated none of the rest.
  int (*error_get_detail_count)(const AdbcError*);
  AdbcErrorDetail (*error_get_detail)(const AdbcError*, int);
  const AdbcError* (*error_from_array_stream)(ArrowArrayStream*, Status*);

  OptionGetters<AdbcDatabase> database_getters;
  OptionSetters<AdbcDatabase> database_setters;

  Entry<AdbcConnection*> connection_cancel;
  OptionGetters<AdbcConnection> connection_getters;
  Entry<AdbcConnection*, const char*, const char*, const char*, char, ArrowArrayStream*> connection_get_statistics;
  Entry<AdbcConnection*, ArrowArrayStream*> connection_get_statistic_names;
  OptionSetters<AdbcConnection> connection_setters;

  Entry<AdbcStatement*> statement_cancel;
  Entry<AdbcStatement*, ArrowSchema*> statement_execute_schema;
  OptionGetters<AdbcStatement> statement_getters;
  OptionSetters<AdbcStatement> statement_setters;
};
static_assert(offsetof(AdbcDriver, error_get_detail_count) == 29 * sizeof(void*));
static_assert(sizeof(AdbcDriver) == 58 * sizeof(void*));

}  // namespace tiercel::adbc
