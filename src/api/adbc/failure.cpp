#include "api/adbc/failure.h"

#include <cstdlib>
#include <cstring>

namespace tiercel::adbc {
namespace {

struct Classification {
  tiercel_code code;
  Status status;
  const char* sqlstate;
};

using enum Status;

// Where the standard has no SQLSTATE, it is PostgreSQL's.
constexpr Classification kClassifications[] = {
    {TIERCEL_ERROR_SYNTAX, kInvalidArgument, "42601"},
    {TIERCEL_ERROR_UNKNOWN_TABLE, kNotFound, "42P01"},
    {TIERCEL_ERROR_UNKNOWN_COLUMN, kInvalidArgument, "42703"},
    {TIERCEL_ERROR_UNKNOWN_FUNCTION, kInvalidArgument, "42883"},
    {TIERCEL_ERROR_UNKNOWN_TYPE, kInvalidArgument, "42704"},
    {TIERCEL_ERROR_UNKNOWN_SETTING, kNotImplemented, "42704"},
    {TIERCEL_ERROR_AMBIGUOUS_NAME, kInvalidArgument, "42702"},
    {TIERCEL_ERROR_ALREADY_EXISTS, kAlreadyExists, "42710"},
    {TIERCEL_ERROR_TYPE_MISMATCH, kInvalidArgument, "42804"},
    {TIERCEL_ERROR_INVALID_QUERY, kInvalidArgument, "42000"},
    {TIERCEL_ERROR_INVALID_ARGUMENT, kInvalidArgument, "22023"},
    {TIERCEL_ERROR_CONVERSION, kInvalidData, "22018"},
    {TIERCEL_ERROR_OUT_OF_RANGE, kInvalidData, "22003"},
    {TIERCEL_ERROR_DIVISION_BY_ZERO, kInvalidData, "22012"},
    {TIERCEL_ERROR_CARDINALITY, kInvalidData, "21000"},
    {TIERCEL_ERROR_CONSTRAINT, kIntegrity, "23000"},
    {TIERCEL_ERROR_CONFLICT, kInvalidState, "40001"},
    {TIERCEL_ERROR_READ_ONLY, kInvalidState, "25006"},
    {TIERCEL_ERROR_PERMISSION, kUnauthorized, "42501"},
    {TIERCEL_ERROR_IO, kIo, "58030"},
    {TIERCEL_ERROR_CORRUPT_FILE, kIo, "XX001"},
    {TIERCEL_ERROR_UNSUPPORTED, kNotImplemented, "0A000"},
    {TIERCEL_ERROR_LIMIT_EXCEEDED, kInvalidArgument, "54000"},
    {TIERCEL_ERROR_OUT_OF_MEMORY, kInternal, "53200"},
    {TIERCEL_ERROR_INTERRUPTED, kCancelled, "57014"},
};

Classification classify(tiercel_code code) {
  for (const Classification& known : kClassifications) {
    if (known.code == code) return known;
  }
  return {code, kInternal, "XX000"};
}

const char* sqlstate_of(Status status) {
  return status == kNotImplemented ? "HYC00" : status == kInvalidState ? "HY010" : "HY000";
}

Status report(const Classification& kind, const char* message, AdbcError* out) {
  if (out == nullptr) return kind.status;
  const bool is_extended = out->vendor_code == kHasPrivateData;
  if (out->release != nullptr) out->release(out);
  out->vendor_code = is_extended ? kHasPrivateData : std::int32_t{kind.code};
  std::memcpy(out->sqlstate, kind.sqlstate, sizeof(out->sqlstate));
  out->message = strdup(message);
  out->release = [](AdbcError* error) {
    std::free(std::exchange(error->message, nullptr));
    error->release = nullptr;
  };
  return kind.status;
}

}  // namespace

Status report_exception(AdbcError* out) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(classify(error.code()), error.what(), out);
  } catch (const Failure& failure) {
    return report({TIERCEL_OK, failure.status, sqlstate_of(failure.status)}, failure.what(), out);
  } catch (const std::bad_alloc&) {
    return report(classify(TIERCEL_ERROR_OUT_OF_MEMORY), "the system has run out of memory", out);
  } catch (const std::exception& exception) {
    return report(classify(TIERCEL_ERROR_INTERNAL), exception.what(), out);
  } catch (...) {
    return report(classify(TIERCEL_ERROR_INTERNAL), "an exception of unknown type", out);
  }
}

}  // namespace tiercel::adbc
