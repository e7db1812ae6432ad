#!/bin/sh
# Copies the workers' store while they run:  backup.sh FROM TO [RCLONE OPTION...]
# FROM and TO are folders or rclone's remotes. With the two swapped, it restores.
set -eu
from=${1:?give the store} to=${2:?give the place of the copy}
shift 2
marker=$(rclone cat "$from/pinscribe-format" "$@")
[ -n "$marker" ] || { echo "$from is no store of pinscribe" >&2; exit 2; }

# What an object tells of was written before it, and so must be copied after it. That way the
# copy has the outcome or the manifest of each file that it knows, and the crops of each outcome.
for folder in seen open journal-volumes volumes journal log; do
  rclone copy --immutable --size-only --include "/$folder/**" "$from" "$to" "$@"
done
rclone copy --immutable --size-only \
  --exclude '/{seen,open,journal-volumes,volumes,journal,log,attempts,drafts,unsent,rulers,rulers-given,removed}/**' \
  "$from" "$to" "$@"
# A reference ruler that was taken out must not come back with a restore, so it is set aside.
rclone sync --size-only --include '/{rulers,rulers-given}/**' --backup-dir "$to/removed" \
  "$from" "$to" "$@"
