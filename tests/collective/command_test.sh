#!/usr/bin/env bash
# command_test.sh REPRISE MPIEXEC: `--distributed` writes what one process does, and a job that fails writes nothing.
set -euo pipefail
reprise=$1
launch=(timeout 100 "$2" -n 3)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
awk 'BEGIN { print "from,to,weight"; for (i = 0; i < 900; ++i) print "n" i % 211 ",n" i * i % 307 "," 1 + i % 5 }' >g.csv

same() {
  "$reprise" graph "$@" >alone
  "${launch[@]}" "$reprise" graph "$@" --distributed >together
  cmp alone together
}
same pagerank g.csv --weighted --personalize n7
same components g.csv --json
same bfs g.csv --from n7 --parents --undirected

# The file's last line is broken, and the last rank's.
mkdir out
{ cat g.csv; echo n1; } >broken.csv
status=0
"${launch[@]}" "$reprise" graph pagerank broken.csv --distributed --output out/ranks.csv 2>said || status=$?
[[ $status == 2 && $(grep -c '^reprise: .*broken.csv:902: expected' said) == 1 ]] || { cat said; exit 1; }

# Rank 1 notes its process id, and is killed when rank 0 has begun to read: opening a pipe waits for its reader.
mkfifo pipe.csv
"${launch[@]}" sh -c '[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" != 1 ] || echo $$ >victim; exec "$@"' sh \
  "$reprise" graph pagerank pipe.csv --distributed --output out/ranks.csv >said 2>&1 &
timeout 100 sh -c 'exec 3>pipe.csv; kill -KILL "$(cat victim)"; cat g.csv >&3' || true
if wait $! || ! grep -qi 'signal.*9' said; then cat said; exit 1; fi
[[ -z $(ls -A out) ]]

# Without its sibling, the command says what is missing.
cp "$reprise" .
if ./reprise graph pagerank g.csv --distributed 2>said; then exit 1; fi
grep -q 'where CMake finds MPI' said
