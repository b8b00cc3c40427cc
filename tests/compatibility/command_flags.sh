#!/bin/sh
# command_flags.sh REPRISE [--list]: checks that the command has every subcommand and flag of each release, and no other.
set -eu
reprise=$1

# Each subcommand under the one given, with its flags.
list() {
  help=$("$reprise" "$@" --help)
  echo "reprise${1:+ $*}:" $(echo "$help" | awk '/^  -/ { print $1 }' | tr , '\n' | grep -e '^--')
  for name in $(echo "$help" | awk 'listed && /^  [a-z]/ { print $1 } /^Subcommands:/ { listed = 1 }'); do
    list "$@" "$name"
  done
}

if [ "${2:-}" = --list ]; then
  list
  exit
fi
list | awk -F: '
  { count = split($2, flags, " ") }
  NR == FNR { for (i = 1; i <= count; ++i) today[$1, flags[i]] = 1; next }
  {
    for (i = 1; i <= count; ++i) {
      listed[$1, flags[i]] = 1
      if (!(($1, flags[i]) in today)) { print $1 " has lost " flags[i]; ++faults }
    }
  }
  END {
    for (flag in today) if (!(flag in listed)) { sub(SUBSEP, " ", flag); print flag " is in no list"; ++faults }
    exit faults > 0
  }' - "$(dirname "$0")"/*/command_flags.txt
