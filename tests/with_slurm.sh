#!/usr/bin/env bash
# Usage, as root: with_slurm.sh COMMAND...
# Runs COMMAND beside a one-node SLURM that lives in private network and mount namespaces, with
# the partitions cpu and gpu. Its one GPU is a null device, so it can be asked for but not used.
set -euo pipefail
if [ "${1:-}" != --inside ]; then
  exec unshare --net --mount bash "$0" --inside "$@"
fi
shift

home=$(mktemp -d)
node=$(hostname -s)
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
chmod 755 "$home"
mount --bind "$home" /etc/slurm # job steps do not inherit SLURM_CONF
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, glibc resolves no IPv4 address

mknod "$home/card" c 1 3
echo "Name=gpu File=$home/card" >"$home/gres.conf"
printf '%s\n' >"$home/slurm.conf" \
  ClusterName=leadline "SlurmctldHost=$node(127.0.0.1)" SlurmUser=root \
  "AuthInfo=socket=$home/munge" "StateSaveLocation=$home" "SlurmdSpoolDir=$home" \
  "SlurmctldPidFile=$home/controller.pid" "SlurmdPidFile=$home/node.pid" \
  ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none MinJobAge=3600 \
  SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory GresTypes=gpu \
  SlurmdParameters=config_overrides SchedulerParameters=batch_sched_delay=0 \
  "NodeName=$node NodeAddr=127.0.0.1 CPUs=12 RealMemory=20000 Gres=gpu:1" \
  "PartitionName=cpu Nodes=$node Default=YES" "PartitionName=gpu Nodes=$node"

await() {
  for _ in $(seq 150); do
    "$@" && return
    sleep 0.2
  done
  tail "$home"/*.log
  return 1
}
idle() { [ "$(sinfo --noheader --partition cpu --format %t)" = idle ]; }

mungekey --create --keyfile "$home/key"
munged --foreground --key-file "$home/key" --socket "$home/munge" --pid-file "$home/munge.pid" \
  --seed-file "$home/seed" &>"$home/munge.log" &
await test -S "$home/munge"
slurmctld -D &>"$home/controller.log" &
slurmd -D &>"$home/node.log" &
await idle
"$@"
