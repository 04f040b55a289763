#!/bin/bash
# Starts a Slurm cluster of four nodes. It must be the first process of new PID, mount, network and UTS
# namespaces, so that it reaches nothing outside them and ends with them.
# Usage: cluster.sh PACKAGES WORK    PACKAGES holds Slurm, munge and ClusterShell, unpacked.
# Each node has a /tmp of its own, and sees WORK/nodes/NAME as /run/node. WORK is /run/work everywhere.
set -euo pipefail
[ $$ = 1 ] || { echo "not in a PID namespace of its own" >&2; exit 1; }
packages=$1 work=$2

mount -t tmpfs -o mode=755 tmpfs /run
mkdir -p /run/{work,head,node,munge,state,hosts,layer/{usr/sbin,etc,etc-work}}
mount --bind "$work" /run/work
for daemon in slurmd slurmctld slurmstepd; do ln -s $daemon-wlm /run/layer/usr/sbin/$daemon; done
mount -t overlay -o "lowerdir=/run/layer/usr:$packages/usr:/usr" overlay /usr
mount -t overlay -o lowerdir=/etc,upperdir=/run/layer/etc,workdir=/run/layer/etc-work overlay /etc
cd /run/work

hostname head
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, name look-ups fail
rm -f /etc/hosts /etc/resolv.conf
echo "127.0.0.1 localhost head n1 n2 n3 n4" >/etc/hosts

mkdir -p /etc/slurm /etc/clustershell
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=head(127.0.0.1)
SlurmUser=root
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/state/%n
SlurmdPidFile=/run/state/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
PropagateResourceLimits=NONE
MpiDefault=none
ReturnToService=2
KillWait=2
SchedulerParameters=sched_interval=1
NodeName=n[1-4] NodeAddr=127.0.0.1 NodeHostname=n[1-4] Port=[7001-7004] CPUs=2
PartitionName=all Nodes=ALL Default=YES
CONF

# ClusterShell reaches a node by entering its namespaces, where a site would use ssh and scp.
cat >/run/ssh <<'SSH'
#!/bin/bash
while [[ $1 == -* ]]; do shift; done
[ -e "/run/hosts/$1" ] || { echo "ssh: connect to host $1 port 22: No route to host" >&2; exit 255; }
[ ! -e "/run/work/nodes/$1/login" ] || . "/run/work/nodes/$1/login"
exec nsenter -t "$(cat "/run/hosts/$1")" -m -u sh -c "$2"
SSH
cat >/run/scp <<'SCP'
#!/bin/bash
source=${*: -2:1} target=${*: -1}
host=${target%%:*}
exec cp -p "$source" "/proc/$(cat "/run/hosts/${host//[][]/}")/root${target#*:}"
SCP
chmod +x /run/ssh /run/scp
printf '[Main]\nssh_path: /run/ssh\nscp_path: /run/scp\n' >/etc/clustershell/clush.conf

mungekey -c -k /run/munge/key
munged -f --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed --pid-file /run/munge/pid
slurmctld -D >slurmctld.log 2>&1 &
for node in n1 n2 n3 n4; do
  mkdir -p nodes/$node /run/state/$node
  # shellcheck disable=SC2016 # the inner shell expands them
  unshare -m -u sh -ec 'mount --bind nodes/$0 /run/node; mount -t tmpfs tmpfs /tmp; hostname $0
    [ ! -e /run/node/boot ] || . /run/node/boot
    echo $$ >/run/hosts/$0; exec slurmd -D -N $0' $node >$node.log 2>&1 &
done
touch started
read -r _ || true # until the test closes the pipe
