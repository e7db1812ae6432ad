# Makes the bucket, and has SeaweedFS sync each object to disk, which by default it does not.
ask() { echo "$1" | weed shell -master="$master" 2>&1; }
master=$1
for _ in $(seq 60); do
  if ask s3.bucket.list | grep -q pinscribe; then
    ask "fs.configure -locationPrefix=/buckets/pinscribe/ -fsync -volumeGrowthCount=1 -apply" |
      grep '"fsync": *true' && exit
  else
    ask "s3.bucket.create -name pinscribe"
  fi
  sleep 1
done
exit 1
