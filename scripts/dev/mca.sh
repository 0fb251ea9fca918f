#!/usr/bin/env bash
# Models the inner loops of the NEON products with llvm-mca, and fails if one reaches less than
# 80% of the multiply-adds that the same processor model gives a loop of nothing else.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly mca=${LLVM_MCA:-llvm-mca} processors=(apple-m1 neoverse-n1 neoverse-v2) floor=80
readonly kernels=(f32.productNEON f32.productGatedNEON f32.addProductNEON kernel.multiply64NEON kernel.multiply32NEON)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
GOOS=linux GOARCH=arm64 go build -o "$work/gaggle" ./cmd/gaggle
aarch64-linux-gnu-objdump -d --no-show-raw-insn "$work/gaggle" >"$work/all.s"

# inner_loop prints a kernel's first loop, which is that of its largest tile.
inner_loop() {
  awk -F'\t' -v name="/$1.abi0>:" '
    index($0, name) { inside = 1; next }
    !inside { next }
    { address = $1; gsub(/[ :]/, "", address); line[address] = ++n; text[n] = $2 " " $3 }
    $2 == "b.gt" { split($3, target, " "); for (i = line[target[1]]; i < n; i++) print text[i]; print "b.gt ."; exit }
  ' "$work/all.s"
}

# rate prints a loop's multiply-adds in 1,000 cycles.
rate() {
  "$mca" -mtriple=aarch64 -mcpu="$1" -iterations=1000 "$2" |
    awk -v each="$(grep -c fmla "$2")" '/^Total Cycles/ { printf "%d", each * 1000 * 1000 / $3 }'
}

failed=0
for processor in "${processors[@]}"; do
  for kernel in "${kernels[@]}"; do
    inner_loop "$kernel" >"$work/loop.s"
    grep fmla "$work/loop.s" >"$work/peak.s"
    reached=$(rate "$processor" "$work/loop.s") peak=$(rate "$processor" "$work/peak.s")
    share=$((100 * reached / peak))
    printf '%-12s %-22s %4d of %4d in 1,000 cycles: %3d%%\n' "$processor" "$kernel" "$reached" "$peak" "$share"
    ((share >= floor)) || failed=1
  done
done
exit "$failed"
