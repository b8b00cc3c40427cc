#!/bin/sh
# through_server.sh REPRISE BACKEND COMMAND...: runs a conformance suite on BACKEND behind a server on loopback, or exits
# with 77 (skipped) if this machine lacks that back end.
set -eu
reprise=$1
backend=$2
shift 2
"$(dirname "$0")/on_device.sh" "$reprise" "$backend" true

folder=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server" 2>/dev/null || true; wait; rm -rf "$folder"' EXIT
REPRISE_TOKEN=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
(umask 077 && echo "$REPRISE_TOKEN" >"$folder/token")
mkfifo "$folder/output"
"$reprise" serve --listen 127.0.0.1:0 --device "$backend" --token-file "$folder/token" \
  >"$folder/output" 2>"$folder/log" &
server=$!
exec 3<"$folder/output"
if ! read -r _ _ address <&3; then
  cat "$folder/log"
  exit 1
fi
cat <&3 >/dev/null &

export REPRISE_TOKEN REPRISE_TEST_DEVICES="tcp://$address/$backend"
if ! "$@"; then
  echo "The end of the server's log:"
  tail -n 20 "$folder/log"
  exit 1
fi
