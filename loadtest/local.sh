#!/usr/bin/env bash
# Times `pinscribe run` from start to finish into an empty folder, three times, and prints photos
# a second and peak memory. Needs GNU time.
#
#   loadtest/local.sh PHOTOS [OPTION...]   a folder of your own
#   loadtest/local.sh 1000 [OPTION...]     that many generated photos
set -euo pipefail
pinscribe=${PINSCRIBE:-$(dirname "$0")/../target/release/pinscribe}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

photos=$1
shift
if [[ $photos =~ ^[0-9]+$ ]]; then
  "$pinscribe" sample "$scratch/photos" --count "$photos"
  photos=$scratch/photos
fi

for round in $(seq "${ROUNDS:-3}"); do
  out=$scratch/$round
  command time --format '%e %M' --output "$scratch/time" "$pinscribe" run "$photos" --out "$out" "$@" >/dev/null
  awk -v count="$(wc -l <"$out/images.jsonl")" \
    '{ printf "%d photos in %.2f s: %.1f a second, %d MB at most\n", count, $1, count / $1, $2 / 1024 }' "$scratch/time"
done
