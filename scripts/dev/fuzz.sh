#!/usr/bin/env bash
# Runs every fuzz target for $FUZZTIME (default 2m), or those whose package or name
# matches $FUZZ. What one finds lands in its package's testdata/fuzz: commit that as a test.
set -euo pipefail
cd "$(dirname "$0")/../.."

git grep -o '^func Fuzz[A-Za-z0-9]*' -- '*_test.go' | grep -E "${FUZZ:-.}" |
  while IFS=: read -r file declaration; do
    target=${declaration#func }
    echo "== $(dirname "$file") $target"
    go test "./$(dirname "$file")" -run '^$' -fuzz "^$target\$" -fuzztime "${FUZZTIME:-2m}" -fuzzminimizetime 10x </dev/null
  done
