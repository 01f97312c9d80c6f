#!/usr/bin/env bash
# exported_names.sh LIBRARY HEADER: the library exports the names in exported_names.txt and nothing else, and the header
# declares them all but ADBC's entry point. A name that leaves the list breaks programs that are already linked.
set -euo pipefail
export LC_ALL=C
list=$(dirname "$0")/exported_names.txt
nm --dynamic --defined-only --format=posix "$1" | cut -d' ' -f1 | sort | diff "$list" -
{ echo AdbcDriverInit && grep '^TIERCEL_API' "$2" | grep -oE 'tiercel_[a-z0-9_]+\(' | tr -d '('; } | sort | diff "$list" -
