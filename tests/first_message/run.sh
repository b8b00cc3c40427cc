#!/bin/sh
# run.sh FIRST_MESSAGE COUNT: runs that program in COUNT fresh processes, eight at a time, on REPRISE_DEVICE.
set -eu
passed=$(seq "$2" | xargs -P 8 -I {} sh -c '
  output=$(timeout 60 "$0" 2>&1) && [ "$output" = "result -63" ] && echo passed || echo "exit $?: $output" >&2
' "$1" | wc -l)
echo "$passed of $2 processes passed"
[ "$passed" -eq "$2" ]
