#!/usr/bin/env bash
# exported_names.sh LIBRARY HEADER: the library exports the functions that the header declares, and nothing else.
set -euo pipefail
declared=$(grep '^TIERCEL_API' "$2" | grep -oE 'tiercel_[a-z0-9_]+\(' | tr -d '(' | sort)
exported=$(nm --dynamic --defined-only --format=posix "$1" | cut -d' ' -f1 | sort)
diff <(echo "$declared") <(echo "$exported")
