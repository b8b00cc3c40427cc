#!/usr/bin/env bash
# scaling_over_tcp.sh REPRISE FILE SOURCE: runs four ranks, each in a network namespace of its own, on the edge list FILE.
# It compares their results with one process's, and counts the bytes of an iteration of PageRank at each one's interface.
# It needs Open MPI 4, iproute2 and the right to unshare. The machine's own network is neither used nor changed.
set -euo pipefail

if [[ ${1:-} == --enter ]]; then
  # mpirun calls this in place of ssh.
  host=$2
  shift 2
  exec ip netns exec "$host" unshare --uts sh -c "hostname rank${host##*.}; $*"
fi
[[ -n ${IS_UNSHARED:-} ]] || IS_UNSHARED=1 exec unshare --net --mount "$0" "$@"

reprise=$(realpath "$1") file=$2 source=$3
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mount -t tmpfs none /run
ip link set lo up
ip link add switch type bridge
ip address add 192.0.2.254/24 dev switch
ip link set switch up
hosts=(192.0.2.{1..4})
for host in "${hosts[@]}"; do
  ip netns add "$host"
  ip link add "port${host##*.}" type veth peer name card netns "$host"
  ip link set "port${host##*.}" master switch up
  ip -n "$host" address add "$host/24" dev card
  ip -n "$host" link set card up
  ip -n "$host" link set lo up
done

distributed() {
  mpirun --allow-run-as-root --host "$(IFS=,; echo "${hosts[*]}")" --bind-to none --mca pml ob1 --mca btl self,tcp \
    --mca mpi_yield_when_idle 1 --mca plm_rsh_agent "$(realpath "$0") --enter" --mca plm_rsh_no_tree_spawn 1 \
    "$reprise" graph "$@" --distributed
}
for words in pagerank components "bfs --from $source --parents"; do
  read -ra command <<<"$words"
  "$reprise" graph "${command[@]}" "$file" >"$folder/alone"
  distributed "${command[@]}" "$file" >"$folder/together"
  cmp "$folder/alone" "$folder/together"
  echo "${command[0]}: the same $(wc -l <"$folder/alone") lines"
done

received() { for host in "${hosts[@]}"; do ip netns exec "$host" cat /sys/class/net/card/statistics/rx_bytes; done; }
mapfile -t first < <(received)
distributed pagerank "$file" --iterations 10 --top 1 >/dev/null
mapfile -t second < <(received)
distributed pagerank "$file" --iterations 110 --top 1 >/dev/null
mapfile -t third < <(received)
for rank in "${!hosts[@]}"; do
  echo "rank $rank receives $(((third[rank] - 2 * second[rank] + first[rank]) / 100)) bytes in an iteration"
done
