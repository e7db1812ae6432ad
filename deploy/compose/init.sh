#!/bin/sh
# Makes the secrets, the first curator's account and the conveyor's folder. It keeps what exists.
set -eu
cd "$(dirname "$0")"
# NATS would take a secret that begins with a digit for a number.
secret() { echo "s$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"; }

# The containers' user must read accounts.csv, so it is the folder that keeps others out.
chmod 700 .
umask 022
mkdir -p photos/conveyor
[ -e .env ] || printf 'NATS_TOKEN=%s\nS3_SECRET=%s\n' "$(secret)" "$(secret)" >.env
[ -e accounts.csv ] || printf 'name,role,token\nCurator,curator,%s\n' "$(secret)" >accounts.csv
echo "Sign in with the token in $PWD/accounts.csv"
