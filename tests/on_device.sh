#!/bin/sh
# on_device.sh REPRISE BACKEND COMMAND...: runs COMMAND on BACKEND, or exits with 77 (skipped) if this machine lacks it.
set -eu
devices=$("$1" devices)
if echo "$devices" | grep -A1 "^$2  *not available"; then
  # Under CI only a missing GPU may skip.
  [ -n "${CI:-}" ] && [ "$2" != cuda ] && exit 1
  exit 77
fi
export REPRISE_DEVICE="$2"
shift 2
exec "$@"
