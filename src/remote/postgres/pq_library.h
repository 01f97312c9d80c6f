// libpq, loaded on first use, so that a host that reads no PostgreSQL database does not need it.
#pragma once

#include <libpq-fe.h>

namespace tiercel::postgres {

#define TIERCEL_PQ_FUNCTIONS(X) \
  X(conninfoParse)              \
  X(conninfoFree)               \
  X(conninfo)                   \
  X(connectStartParams)         \
  X(connectPoll)                \
  X(finish)                     \
  X(status)                     \
  X(socket)                     \
  X(errorMessage)               \
  X(serverVersion)              \
  X(parameterStatus)            \
  X(setNoticeProcessor)         \
  X(setnonblocking)             \
  X(sendQuery)                  \
  X(sendQueryParams)            \
  X(sendPrepare)                \
  X(sendDescribePrepared)       \
  X(flush)                      \
  X(consumeInput)               \
  X(isBusy)                     \
  X(getResult)                  \
  X(getCopyData)                \
  X(freemem)                    \
  X(clear)                      \
  X(resultStatus)               \
  X(resultErrorField)           \
  X(ntuples)                    \
  X(nfields)                    \
  X(fname)                      \
  X(ftype)                      \
  X(fmod)                       \
  X(getvalue)

struct PqLibrary {
#define TIERCEL_DECLARE(name) decltype(&::PQ##name) name;
  TIERCEL_PQ_FUNCTIONS(TIERCEL_DECLARE)
#undef TIERCEL_DECLARE
};

// Throws kUnsupported if it is not installed.
const PqLibrary& pq();

}  // namespace tiercel::postgres
