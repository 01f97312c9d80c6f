#!/usr/bin/env bash
# pack.sh FOLDER: copies into FOLDER all that run.py needs on a machine that has only a GPU, NVRTC and Python.
# It takes what is in build/release as it is; ./dev bench gpu builds that first.
set -euo pipefail
(($# == 1)) || {
  echo "usage: pack.sh FOLDER" >&2
  exit 2
}
mkdir -p "$1"/{bin,lib,tests}
folder=$(realpath "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

for name in libtiercel.so tiercel sql_runner gpu_test gpu_runtime_bench; do
  if [[ -f build/release/$name ]]; then
    strip -o "$folder/bin/$name" "build/release/$name"
  else
    echo "pack.sh: $name is not built, and is left out" >&2
  fi
done

# The C and C++ libraries are left to the other machine, whose CUDA driver uses them too. They must be no older.
ldd "$folder"/bin/* | awk '$2 == "=>" && $3 ~ /^\// { print $3 }' | sort -u |
  grep -vE '/lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|tiercel)\.so' | xargs cp --dereference --target-directory "$folder/lib"

cp -r tests/sql tests/data "$folder/tests"
cp bench/gpu/{run.py,client.py,tables.sql,queries.sql} "$folder"
git describe --always --dirty >"$folder/commit.txt"
du -sh "$folder"
