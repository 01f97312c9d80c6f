/* Tiercel's C interface (C99).
 *
 * Errors. A function that can fail returns NULL on success, and otherwise an error that the caller frees with
 * tiercel_error_free(). After a failure, a handle or stream that it should have made is NULL or marked released, and
 * every other handle stays usable. A NULL argument is an error too, unless the function says that it accepts one.
 * No exception, abort or signal crosses this interface.
 *
 * Ownership. Each handle is released once, by the function named beside its type, and handles may be released in any
 * order: each keeps alive what it needs. Arguments are copied, so none has to outlive the call.
 *
 * Threads. Any number of threads may use a database at once. A connection together with its prepared statements and
 * appenders, a result, and an Arrow stream each serve one thread at a time, and may move between threads. */
#ifndef TIERCEL_TIERCEL_H
#define TIERCEL_TIERCEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tiercel/arrow_abi.h"

#define TIERCEL_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tiercel_database tiercel_database;     /* Released by tiercel_close(). */
typedef struct tiercel_connection tiercel_connection; /* Released by tiercel_disconnect(). */
typedef struct tiercel_statement tiercel_statement;   /* Released by tiercel_statement_free(). */
typedef struct tiercel_appender tiercel_appender;     /* Released by tiercel_appender_free(). */
typedef struct tiercel_result tiercel_result;         /* Released by tiercel_result_free(). */
typedef struct tiercel_error tiercel_error;           /* Released by tiercel_error_free(). */

/* "MAJOR.MINOR.PATCH", in static memory. */
TIERCEL_API const char* tiercel_version(void);

/* ---- Errors. An error never changes, so threads may share it. Its strings last until it is freed. ---- */

/* The numbers never change; later versions may add more. */
typedef enum tiercel_code {
  TIERCEL_OK = 0,
  TIERCEL_ERROR_SYNTAX = 1,
  TIERCEL_ERROR_UNKNOWN_TABLE = 2,
  TIERCEL_ERROR_UNKNOWN_COLUMN = 3,
  TIERCEL_ERROR_UNKNOWN_FUNCTION = 4,
  TIERCEL_ERROR_UNKNOWN_TYPE = 5,
  TIERCEL_ERROR_UNKNOWN_SETTING = 6,
  TIERCEL_ERROR_AMBIGUOUS_NAME = 7,
  TIERCEL_ERROR_ALREADY_EXISTS = 8,
  TIERCEL_ERROR_TYPE_MISMATCH = 9,
  TIERCEL_ERROR_INVALID_QUERY = 10,
  TIERCEL_ERROR_INVALID_ARGUMENT = 11,
  TIERCEL_ERROR_CONVERSION = 12,
  TIERCEL_ERROR_OUT_OF_RANGE = 13,
  TIERCEL_ERROR_DIVISION_BY_ZERO = 14,
  TIERCEL_ERROR_CARDINALITY = 15,
  TIERCEL_ERROR_CONSTRAINT = 16,
  TIERCEL_ERROR_CONFLICT = 17,
  TIERCEL_ERROR_READ_ONLY = 18,
  TIERCEL_ERROR_PERMISSION = 19,
  TIERCEL_ERROR_IO = 20,
  TIERCEL_ERROR_CORRUPT_FILE = 21,
  TIERCEL_ERROR_UNSUPPORTED = 22,
  TIERCEL_ERROR_LIMIT_EXCEEDED = 23,
  TIERCEL_ERROR_OUT_OF_MEMORY = 24,
  TIERCEL_ERROR_INTERRUPTED = 25,
  TIERCEL_ERROR_INTERNAL = 26
} tiercel_code;

/* "unknown_column" for TIERCEL_ERROR_UNKNOWN_COLUMN, in static memory. */
TIERCEL_API const char* tiercel_code_name(tiercel_code code);

/* These accept NULL, for which they give TIERCEL_OK, "" and false. */
TIERCEL_API tiercel_code tiercel_error_code(const tiercel_error* error);
/* For people: the code's name, what failed, the line of SQL with the place marked, and the hint. */
TIERCEL_API const char* tiercel_error_message(const tiercel_error* error);
/* What to try, or "". */
TIERCEL_API const char* tiercel_error_hint(const tiercel_error* error);
/* Whether the error has a place in the SQL text; if so, it is bytes [*begin, *end). Either pointer may be NULL. */
TIERCEL_API bool tiercel_error_position(const tiercel_error* error, size_t* begin, size_t* end);
TIERCEL_API void tiercel_error_free(tiercel_error* error);
/* An error for a callback to return. It is never NULL. */
TIERCEL_API tiercel_error* tiercel_error_new(tiercel_code code, const char* message);

/* ---- Databases and connections. ---- */

/* `path` is a file, which is created if it is missing. With ":memory:" or "", each call makes a new, empty database. */
TIERCEL_API tiercel_error* tiercel_open(const char* path, tiercel_database** out);
/* The same, with `count` settings, named and spelled as in SET. The arrays may be NULL if `count` is 0. */
TIERCEL_API tiercel_error* tiercel_open_with(const char* path, const char* const* names, const char* const* values,
                                             size_t count, tiercel_database** out);
/* Accepts NULL. The data lives on until the database's other handles are released too. */
TIERCEL_API void tiercel_close(tiercel_database* database);

TIERCEL_API tiercel_error* tiercel_connect(tiercel_database* database, tiercel_connection** out);
/* Accepts NULL. The connection's results and prepared statements stay usable. */
TIERCEL_API void tiercel_disconnect(tiercel_connection* connection);

/* Cancels the connection's running statement, and those whose results are still streaming; they fail with
 * TIERCEL_ERROR_INTERRUPTED. Later statements are not affected. Safe from any thread and from a signal handler, for as
 * long as the connection is not released. Accepts NULL. */
TIERCEL_API void tiercel_interrupt(tiercel_connection* connection);
/* How much of the connection's latest statement is done, from 0 to 1, or -1 if none is running or streaming. Safe from
 * any thread, for as long as the connection is not released. Accepts NULL. */
TIERCEL_API double tiercel_progress(const tiercel_connection* connection);
/* Likewise, how many rows that statement has read so far, from tables, files and its own intermediate results, or 0. */
TIERCEL_API uint64_t tiercel_progress_rows(const tiercel_connection* connection);
/* Whether BEGIN has run and COMMIT or ROLLBACK has not. Accepts NULL. */
TIERCEL_API bool tiercel_in_transaction(const tiercel_connection* connection);

/* ---- Running SQL. ----
 *
 * `sql` is UTF-8 and holds any number of statements. If one does not parse, none runs; otherwise they run in turn
 * until one fails, and the one that fails changes nothing. The result is that of the last. The statements before it,
 * and a last one that changes data, are complete on return.
 *
 * A result streams: it is computed as it is read, a bounded amount ahead, from the data as it was when the statement
 * began. It stays valid while its connection runs other statements. */

/* The result as Arrow record batches, in the types that DuckDB exports. The caller calls out->release, and releases
 * each schema and array, which may outlive everything else. A failure in mid-stream comes through the stream:
 * get_next returns ENOMEM, ECANCELED, EIO or EINVAL, and get_last_error the message. */
TIERCEL_API tiercel_error* tiercel_query_arrow(tiercel_connection* connection, const char* sql,
                                               struct ArrowArrayStream* out);
/* The result as rows. If `out` is NULL, the last statement runs to its end and its rows are dropped. */
TIERCEL_API tiercel_error* tiercel_query(tiercel_connection* connection, const char* sql, tiercel_result** out);

/* For shells and editors. Calls `found` with the bytes [begin, end) of each statement that a semicolon ends, and sets
 * *rest to the start of an unfinished statement, or to `size` if there is none. Any thread may call it. */
TIERCEL_API tiercel_error* tiercel_split_script(const char* script, size_t size,
                                                void (*found)(void* context, size_t begin, size_t end), void* context,
                                                size_t* rest);
/* For histories and logs. Whether the text has a secret's options, a password or a signed URL. Any thread may call it.
 */
TIERCEL_API tiercel_error* tiercel_holds_credentials(const char* sql, size_t size, bool* out);

/* ---- Types and values. ---- */

/* The numbers never change; later versions may add more. */
typedef enum tiercel_type {
  TIERCEL_TYPE_NULL = 0,
  TIERCEL_TYPE_BOOLEAN = 1,
  TIERCEL_TYPE_TINYINT = 2,
  TIERCEL_TYPE_SMALLINT = 3,
  TIERCEL_TYPE_INTEGER = 4,
  TIERCEL_TYPE_BIGINT = 5,
  TIERCEL_TYPE_HUGEINT = 6,
  TIERCEL_TYPE_UTINYINT = 7,
  TIERCEL_TYPE_USMALLINT = 8,
  TIERCEL_TYPE_UINTEGER = 9,
  TIERCEL_TYPE_UBIGINT = 10,
  TIERCEL_TYPE_DECIMAL = 11,
  TIERCEL_TYPE_DATE = 12,
  TIERCEL_TYPE_TIMESTAMP = 13,
  TIERCEL_TYPE_FLOAT = 14,
  TIERCEL_TYPE_DOUBLE = 15,
  TIERCEL_TYPE_INTERVAL = 16,
  TIERCEL_TYPE_VARCHAR = 17,
  TIERCEL_TYPE_BLOB = 18,
  TIERCEL_TYPE_TIMESTAMP_TZ = 19,
  TIERCEL_TYPE_TIMESTAMP_S = 20,
  TIERCEL_TYPE_TIMESTAMP_MS = 21,
  TIERCEL_TYPE_TIMESTAMP_NS = 22,
  TIERCEL_TYPE_TIME = 23,
  TIERCEL_TYPE_UUID = 24,
  TIERCEL_TYPE_LIST = 25,
  TIERCEL_TYPE_ARRAY = 26,
  TIERCEL_TYPE_MAP = 27,
  TIERCEL_TYPE_STRUCT = 28,
  TIERCEL_TYPE_UNION = 29,
  TIERCEL_TYPE_ENUM = 30,
  TIERCEL_TYPE_JSON = 31,
  TIERCEL_TYPE_UHUGEINT = 32,
  TIERCEL_TYPE_TIME_TZ = 33
} tiercel_type;

/* The number (high * 2^64 + low) / 10^scale. */
typedef struct tiercel_decimal {
  uint64_t low;
  int64_t high;
  int32_t scale;
} tiercel_decimal;

typedef struct tiercel_interval {
  int32_t months;
  int32_t days;
  int64_t microseconds;
} tiercel_interval;

/* ---- Results as rows. Columns are numbered from 0. ---- */

typedef enum tiercel_result_kind {
  TIERCEL_RESULT_ROWS = 0,  /* Of a query. */
  TIERCEL_RESULT_PLAN = 1,  /* Of EXPLAIN: one row, with the plan as text in its last column. */
  TIERCEL_RESULT_STATUS = 2 /* Of any other statement: no row, or one with the number of rows written. */
} tiercel_result_kind;

/* These accept NULL and a column past the last, for which they give 0 or NULL. Strings last as long as the result. */
TIERCEL_API tiercel_result_kind tiercel_result_kind_of(const tiercel_result* result);
TIERCEL_API size_t tiercel_column_count(const tiercel_result* result);
TIERCEL_API const char* tiercel_column_name(const tiercel_result* result, size_t column);
TIERCEL_API tiercel_type tiercel_column_type(const tiercel_result* result, size_t column);
/* As SQL writes it: "DECIMAL(15,2)". */
TIERCEL_API const char* tiercel_column_type_name(const tiercel_result* result, size_t column);
/* How many rows the statement inserted, updated, deleted or copied, or -1 if its result is no such count. */
TIERCEL_API int64_t tiercel_changed_rows(const tiercel_result* result);

/* The same of a stream that tiercel_query_arrow() or tiercel_execute_arrow() made. For NULL, a released stream or any
 * other, they give TIERCEL_RESULT_ROWS, NULL and -1. */
TIERCEL_API tiercel_result_kind tiercel_stream_kind(const struct ArrowArrayStream* stream);
TIERCEL_API const char* tiercel_stream_type_name(const struct ArrowArrayStream* stream, size_t column);
TIERCEL_API int64_t tiercel_stream_changed_rows(const struct ArrowArrayStream* stream);

/* Moves to the next row, at first to the first, and sets *has_row to false after the last. A failure in mid-stream
 * comes from here, and again from each later call. */
TIERCEL_API tiercel_error* tiercel_next_row(tiercel_result* result, bool* has_row);
/* At least this many rows follow the current one: they are already computed. Accepts NULL. */
TIERCEL_API size_t tiercel_buffered_rows(const tiercel_result* result);
/* Accepts NULL. Rows that were not read are never computed. */
TIERCEL_API void tiercel_result_free(tiercel_result* result);

/* Whether the current row holds NULL in the column. Also true if there is no such value. */
TIERCEL_API bool tiercel_is_null(const tiercel_result* result, size_t column);

/* A value of the current row. Another type than the ones named is TIERCEL_ERROR_TYPE_MISMATCH, a number that does not
 * fit is TIERCEL_ERROR_OUT_OF_RANGE, and NULL is TIERCEL_ERROR_CONVERSION. */
TIERCEL_API tiercel_error* tiercel_get_boolean(tiercel_result* result, size_t column, bool* out);
/* From any integer type, or a DECIMAL without a fraction. */
TIERCEL_API tiercel_error* tiercel_get_int64(tiercel_result* result, size_t column, int64_t* out);
TIERCEL_API tiercel_error* tiercel_get_uint64(tiercel_result* result, size_t column, uint64_t* out);
/* From any integer type or DECIMAL, exactly. */
TIERCEL_API tiercel_error* tiercel_get_decimal(tiercel_result* result, size_t column, tiercel_decimal* out);
/* The double nearest to any number. */
TIERCEL_API tiercel_error* tiercel_get_double(tiercel_result* result, size_t column, double* out);
/* Days, and microseconds, from 1970-01-01, for any timestamp type. Plus and minus the largest value stand for infinity.
 */
TIERCEL_API tiercel_error* tiercel_get_date(tiercel_result* result, size_t column, int32_t* out);
TIERCEL_API tiercel_error* tiercel_get_timestamp(tiercel_result* result, size_t column, int64_t* out);
/* Microseconds from midnight. */
TIERCEL_API tiercel_error* tiercel_get_time(tiercel_result* result, size_t column, int64_t* out);
TIERCEL_API tiercel_error* tiercel_get_interval(tiercel_result* result, size_t column, tiercel_interval* out);
/* Any type, as a cast to VARCHAR spells it, followed by a zero byte. `size` may be NULL, but text can hold zero bytes.
 * The result owns the text, which lasts until the next row. */
TIERCEL_API tiercel_error* tiercel_get_text(tiercel_result* result, size_t column, const char** out, size_t* size);
/* The bytes of a BLOB or VARCHAR, in place. They last until the next row. */
TIERCEL_API tiercel_error* tiercel_get_bytes(tiercel_result* result, size_t column, const void** out, size_t* size);
/* The 16 bytes of a UUID, in the order of its text. */
TIERCEL_API tiercel_error* tiercel_get_uuid(tiercel_result* result, size_t column, uint8_t* out);
/* Any value, NULL and nested ones included, as an Arrow array of one row. The caller releases both. */
TIERCEL_API tiercel_error* tiercel_get_arrow(tiercel_result* result, size_t column, struct ArrowSchema* schema,
                                             struct ArrowArray* array);

/* ---- Prepared statements. Parameters are written ?, $1 or $name, and are numbered from 1. ---- */

/* Parses exactly one statement. Its names are resolved at each execution, against the tables as they are then. */
TIERCEL_API tiercel_error* tiercel_prepare(tiercel_connection* connection, const char* sql, tiercel_statement** out);
/* Accepts NULL. The statement's results stay usable. */
TIERCEL_API void tiercel_statement_free(tiercel_statement* statement);

typedef enum tiercel_statement_kind {
  TIERCEL_STATEMENT_OTHER = 0,
  TIERCEL_STATEMENT_QUERY = 1,
  TIERCEL_STATEMENT_CHANGE = 2,     /* INSERT, UPDATE, DELETE, MERGE. */
  TIERCEL_STATEMENT_DEFINITION = 3, /* CREATE, ALTER, DROP. */
  TIERCEL_STATEMENT_TRANSACTION = 4 /* BEGIN, COMMIT, ROLLBACK. */
} tiercel_statement_kind;

/* Accepts NULL. */
TIERCEL_API tiercel_statement_kind tiercel_statement_kind_of(const tiercel_statement* statement);
/* The columns that tiercel_execute_arrow() would give now, without running the statement. A parameter that has no value
 * counts as NULL. A statement that returns only a status or a count has no columns here. The caller releases `out`. */
TIERCEL_API tiercel_error* tiercel_statement_schema(tiercel_statement* statement, struct ArrowSchema* out);

/* Accepts NULL. */
TIERCEL_API size_t tiercel_parameter_count(const tiercel_statement* statement);
/* The number of the parameter $name. `name` has no dollar sign, and its case does not matter. */
TIERCEL_API tiercel_error* tiercel_parameter_number(const tiercel_statement* statement, const char* name, size_t* out);
/* In lower case, and "1" for $1 or the first ?. It lasts as long as the statement. NULL if there is none. */
TIERCEL_API const char* tiercel_parameter_name(const tiercel_statement* statement, size_t number);

/* Each gives a parameter its value, which holds for all later executions. Results that are open keep the old one. */
TIERCEL_API tiercel_error* tiercel_bind_null(tiercel_statement* statement, size_t number);
TIERCEL_API tiercel_error* tiercel_bind_boolean(tiercel_statement* statement, size_t number, bool value);
TIERCEL_API tiercel_error* tiercel_bind_int64(tiercel_statement* statement, size_t number, int64_t value);
TIERCEL_API tiercel_error* tiercel_bind_uint64(tiercel_statement* statement, size_t number, uint64_t value);
/* A DECIMAL of at most 38 digits. */
TIERCEL_API tiercel_error* tiercel_bind_decimal(tiercel_statement* statement, size_t number, tiercel_decimal value);
TIERCEL_API tiercel_error* tiercel_bind_double(tiercel_statement* statement, size_t number, double value);
TIERCEL_API tiercel_error* tiercel_bind_date(tiercel_statement* statement, size_t number, int32_t days);
TIERCEL_API tiercel_error* tiercel_bind_timestamp(tiercel_statement* statement, size_t number, int64_t microseconds);
TIERCEL_API tiercel_error* tiercel_bind_time(tiercel_statement* statement, size_t number, int64_t microseconds);
TIERCEL_API tiercel_error* tiercel_bind_interval(tiercel_statement* statement, size_t number, tiercel_interval value);
/* `text` must be UTF-8. Both accept NULL if `size` is 0. */
TIERCEL_API tiercel_error* tiercel_bind_text(tiercel_statement* statement, size_t number, const char* text,
                                             size_t size);
TIERCEL_API tiercel_error* tiercel_bind_blob(tiercel_statement* statement, size_t number, const void* bytes,
                                             size_t size);
/* CAST(text AS type), for the types that have no function here, such as "UUID", "HUGEINT" or "TIMESTAMPTZ". */
TIERCEL_API tiercel_error* tiercel_bind_cast(tiercel_statement* statement, size_t number, const char* type,
                                             const char* text, size_t size);
/* One row of an Arrow array of any type, nested ones included. The caller still owns both. */
TIERCEL_API tiercel_error* tiercel_bind_arrow(tiercel_statement* statement, size_t number,
                                              const struct ArrowSchema* schema, const struct ArrowArray* array,
                                              size_t row);

/* As tiercel_query() and tiercel_query_arrow(). Every parameter must have a value. */
TIERCEL_API tiercel_error* tiercel_execute(tiercel_statement* statement, tiercel_result** out);
TIERCEL_API tiercel_error* tiercel_execute_arrow(tiercel_statement* statement, struct ArrowArrayStream* out);
/* Runs the statement to its end once for each row of the stream, whose columns are the parameters, by position. Unless
 * a transaction is open, all the runs are one, so a failure undoes them all. *changed_rows, which may be NULL, is the
 * sum of their tiercel_changed_rows(), or -1. The caller still owns the stream, which is read on the calling thread. */
TIERCEL_API tiercel_error* tiercel_execute_many(tiercel_statement* statement, struct ArrowArrayStream* parameters,
                                                int64_t* changed_rows);

/* ---- Appenders, which add many rows to one table. ----
 *
 * Rows wait in the appender, where no query sees them, until it is flushed. A flush is one INSERT on the appender's
 * connection: it fills in defaults and enforces every constraint, and it joins the open transaction or else commits.
 * A flush that fails adds no row, drops those that waited, and aborts the open transaction as an INSERT would. The
 * appender flushes by itself when many rows wait, so open a transaction if all or none must be added. */

/* `table` is written as in SQL: "t", "main.t" or "\"my table\"". `columns` are the `count` that each row gives values
 * for, in order, and the others take their defaults. If `count` is 0, they are all that the table has now. */
TIERCEL_API tiercel_error* tiercel_appender_create(tiercel_connection* connection, const char* table,
                                                   const char* const* columns, size_t count, tiercel_appender** out);
/* Accepts NULL. It does not flush, since it could not report a failure: rows that still wait are dropped. */
TIERCEL_API void tiercel_appender_free(tiercel_appender* appender);

/* Each gives the row its next value, which is cast to the type of its column. A failure drops that row, and no other.
 */
TIERCEL_API tiercel_error* tiercel_append_null(tiercel_appender* appender);
TIERCEL_API tiercel_error* tiercel_append_boolean(tiercel_appender* appender, bool value);
TIERCEL_API tiercel_error* tiercel_append_int64(tiercel_appender* appender, int64_t value);
TIERCEL_API tiercel_error* tiercel_append_uint64(tiercel_appender* appender, uint64_t value);
TIERCEL_API tiercel_error* tiercel_append_decimal(tiercel_appender* appender, tiercel_decimal value);
TIERCEL_API tiercel_error* tiercel_append_double(tiercel_appender* appender, double value);
TIERCEL_API tiercel_error* tiercel_append_date(tiercel_appender* appender, int32_t days);
TIERCEL_API tiercel_error* tiercel_append_timestamp(tiercel_appender* appender, int64_t microseconds);
TIERCEL_API tiercel_error* tiercel_append_time(tiercel_appender* appender, int64_t microseconds);
TIERCEL_API tiercel_error* tiercel_append_interval(tiercel_appender* appender, tiercel_interval value);
TIERCEL_API tiercel_error* tiercel_append_text(tiercel_appender* appender, const char* text, size_t size);
TIERCEL_API tiercel_error* tiercel_append_blob(tiercel_appender* appender, const void* bytes, size_t size);
/* Ends the row, or drops it if it lacks a value. It may flush. */
TIERCEL_API tiercel_error* tiercel_appender_end_row(tiercel_appender* appender);
/* Drops the values of a row that is not ended. Accepts NULL. */
TIERCEL_API void tiercel_appender_drop_row(tiercel_appender* appender);
/* Refused, with nothing dropped, while a row is begun and not ended. */
TIERCEL_API tiercel_error* tiercel_appender_flush(tiercel_appender* appender);

/* These flush, and then add a record batch, or all of a stream, in one more INSERT. Arrow's columns stand for the
 * appender's by position, and are cast to their types. The caller still owns and releases what it passes, which other
 * threads may read during the call and none reads after it. The stream's callbacks run on the calling thread, and must
 * run no statement on the appender's connection; a stream that came from that connection is fine. */
TIERCEL_API tiercel_error* tiercel_append_arrow(tiercel_appender* appender, const struct ArrowSchema* schema,
                                                const struct ArrowArray* batch);
TIERCEL_API tiercel_error* tiercel_append_arrow_stream(tiercel_appender* appender, struct ArrowArrayStream* stream);

/* ---- Callbacks. These rules hold for all that follow. ----
 *
 * A callback returns NULL, or an error from tiercel_error_new(), which Tiercel frees and which fails only the
 * statement. What it is given lasts until it returns, and stays Tiercel's. What it puts in an `out` argument, which
 * comes zeroed, becomes Tiercel's, also if it fails. It may run on any thread, and must not use the connection whose
 * statement calls it, apart from tiercel_interrupt().
 *
 * A struct of callbacks is copied. Its `destroy` may be NULL, and is called exactly once, on any thread: when the last
 * statement and result that use it are gone, or before the function that was given it fails. */

/* ---- The host's Arrow data as tables. Queries read it in place, so it must not change while they do. ---- */

typedef enum tiercel_comparison {
  TIERCEL_EQUAL = 0, /* To any of the values, of which only this comparison may have several. */
  TIERCEL_NOT_EQUAL = 1,
  TIERCEL_LESS = 2,
  TIERCEL_LESS_OR_EQUAL = 3,
  TIERCEL_GREATER = 4,
  TIERCEL_GREATER_OR_EQUAL = 5,
  TIERCEL_IS_NOT_NULL = 6, /* These two have no value. */
  TIERCEL_IS_NULL = 7
} tiercel_comparison;

/* `column comparison value`, which a NULL fails. Text compares by its bytes. */
typedef struct tiercel_filter {
  size_t column; /* Among all the producer's columns. */
  tiercel_comparison comparison;
  const struct ArrowSchema* schema; /* Of the values, in the Arrow type that a result gives for the column. */
  const struct ArrowArray* values;
} tiercel_filter;

/* What a scan needs. A producer may ignore any of it, since Tiercel picks the columns and tests the filters itself. */
typedef struct tiercel_scan_request {
  const size_t* columns; /* Ascending. There is at least one, and those of the filters are among them. */
  size_t column_count;
  const tiercel_filter* filters; /* No row that fails one is needed. */
  size_t filter_count;
} tiercel_scan_request;

/* A table that the host can produce any number of times. Several scans may be open at once. */
typedef struct tiercel_arrow_producer {
  void* context;
  /* A struct with a field for each column. It is asked for by each statement. */
  tiercel_error* (*get_schema)(void* context, struct ArrowSchema* out);
  /* A stream with all the columns, or with exactly those of the request. It is read by one thread at a time, a few
   * batches ahead of the query, and each batch is released once it has been scanned. */
  tiercel_error* (*scan)(void* context, const tiercel_scan_request* request, struct ArrowArrayStream* out);
  void (*destroy)(void* context);
  uint64_t estimated_rows; /* For planning, or 0 if unknown. */
} tiercel_arrow_producer;

/* These give the connection, and no other, a read-only table. `name` is taken as it is, without quotes, and its case
 * does not matter. It hides a table or view of that name, and replaces what was registered under it before. */
TIERCEL_API tiercel_error* tiercel_register_producer(tiercel_connection* connection, const char* name,
                                                     const tiercel_arrow_producer* producer);
/* For data that is in memory: takes every batch of the stream now, without copying any, and keeps them for any number
 * of queries. The stream is released, also on failure. */
TIERCEL_API tiercel_error* tiercel_register_table(tiercel_connection* connection, const char* name,
                                                  struct ArrowArrayStream* stream);
/* For data that may be larger than memory: the first scan reads the stream, and a second is an error. The stream is
 * moved out of the argument, also on failure. */
TIERCEL_API tiercel_error* tiercel_register_stream(tiercel_connection* connection, const char* name,
                                                   struct ArrowArrayStream* stream);
/* TIERCEL_ERROR_UNKNOWN_TABLE if the name is not registered. Results that are open keep the data. */
TIERCEL_API tiercel_error* tiercel_unregister(tiercel_connection* connection, const char* name);

/* Is asked, on the thread that runs the statement, for each unqualified name in FROM that is no table, view or file. It
 * fills `out`, which serves that one use, or leaves it zeroed if it does not know the name either. */
typedef struct tiercel_replacement_scan {
  void* context;
  tiercel_error* (*find)(void* context, const char* name, tiercel_arrow_producer* out);
  void (*destroy)(void* context);
  /* May be NULL. It is asked first, and may set *out to the SQL of a query, for which the name then stands as a view's
   * would. The text stays the host's, and must last until the next call or the end of the statement. */
  tiercel_error* (*find_query)(void* context, const char* name, const char** out);
} tiercel_replacement_scan;

/* A connection has at most one. NULL removes it. */
TIERCEL_API tiercel_error* tiercel_set_replacement_scan(tiercel_connection* connection,
                                                        const tiercel_replacement_scan* scan);

/* ---- The host's functions. ----
 *
 * They belong to a database, serve all its connections, and are never stored in its file. Several threads may call one
 * at once. Arguments are cast to the parameters' types, and come as a record batch with a column for each, in the Arrow
 * types of a result. A callback gives its values as one Arrow array in `out`. It describes that in `out_schema`, and
 * the values are then cast to the result's type; or it leaves `out_schema` zeroed, if the array has the Arrow type that
 * a result would. */

typedef struct tiercel_signature {
  const char* name; /* Its case does not matter. Functions of one kind may share it, with other types. */
  const char* const* parameter_types; /* As SQL writes them: "BIGINT", "VARCHAR[]". */
  size_t parameter_count;
  const char* result_type; /* A table function has none. */
} tiercel_signature;

typedef struct tiercel_scalar_function {
  tiercel_signature signature;
  bool is_volatile; /* It may give another value for the same arguments, so it is called for every row. */
  bool sees_nulls;  /* Otherwise a row with a NULL argument gives NULL, and is left out of the call. */
  void* context;
  /* A value for each of the rows, of which there is at least one. */
  tiercel_error* (*call)(void* context, const struct ArrowSchema* schema, const struct ArrowArray* arguments,
                         struct ArrowSchema* out_schema, struct ArrowArray* out);
  void (*destroy)(void* context);
} tiercel_scalar_function;

/* A group has one or more states of `state_bytes`, aligned to 16, each of which one thread changes at a time. Without
 * `destroy_state` they are plain bytes, which may be copied and moved. With it they stay in place until the statement
 * ends. Rows come in any order, and a group that has none gives NULL. There is at least one parameter. */
typedef struct tiercel_aggregate_function {
  tiercel_signature signature;
  bool sees_nulls; /* Otherwise a row with a NULL argument is left out. */
  size_t state_bytes;
  void* context;
  /* May be NULL. A state comes zeroed. */
  tiercel_error* (*initialize)(void* context, void* state);
  /* Adds row i to states[i]. A state may occur more than once. */
  tiercel_error* (*update)(void* context, void* const* states, const struct ArrowSchema* schema,
                           const struct ArrowArray* arguments);
  /* Adds sources[i] to targets[i], and leaves the source as it is. */
  tiercel_error* (*merge)(void* context, void* const* targets, void* const* sources, size_t count);
  /* A value for each state, which it leaves as it is. */
  tiercel_error* (*finish)(void* context, void* const* states, size_t count, struct ArrowSchema* out_schema,
                           struct ArrowArray* out);
  /* May be NULL. It is called once for each state that was initialized, also if the statement fails. */
  void (*destroy_state)(void* context, void* state);
  void (*destroy)(void* context);
} tiercel_aggregate_function;

typedef struct tiercel_table_function {
  tiercel_signature signature;
  void* context;
  /* Makes the table for one call, whose arguments are constants: the batch has one row, and may hold NULLs. */
  tiercel_error* (*open)(void* context, const struct ArrowSchema* schema, const struct ArrowArray* arguments,
                         tiercel_arrow_producer* out);
  void (*destroy)(void* context);
} tiercel_table_function;

/* Any thread may call these. The name of a built-in function, or of one of another kind or with the same parameters, is
 * TIERCEL_ERROR_ALREADY_EXISTS. */
TIERCEL_API tiercel_error* tiercel_create_scalar_function(tiercel_database* database,
                                                          const tiercel_scalar_function* function);
TIERCEL_API tiercel_error* tiercel_create_aggregate_function(tiercel_database* database,
                                                             const tiercel_aggregate_function* function);
TIERCEL_API tiercel_error* tiercel_create_table_function(tiercel_database* database,
                                                         const tiercel_table_function* function);
/* Removes all of the host's functions that have the name. Statements that are running keep them. */
TIERCEL_API tiercel_error* tiercel_remove_function(tiercel_database* database, const char* name);

#ifdef __cplusplus
}
#endif

#endif /* TIERCEL_TIERCEL_H */
