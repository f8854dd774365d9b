#!/usr/bin/env bash
# Runs a command beside a one-node Slurm and an MLflow server on PostgreSQL, all in a temporary
# folder and on loopback. Needs root, and Debian's slurm-wlm, munge and postgresql.
set -euo pipefail

pg=$(dirname "$(ls /usr/lib/postgresql/*/bin/initdb | tail -n 1)")
dir=$(mktemp -d)
chmod 755 "$dir"
pids=()
stop() {
    kill "${pids[@]}" 2>/dev/null || true
    runuser -u postgres -- "$pg/pg_ctl" -D "$dir/pg" -m fast stop >/dev/null 2>&1 || true
    wait
    rm -rf "$dir"
}
trap stop EXIT
port() { python -c "import socket; s = socket.socket(); s.bind(('127.0.0.1', 0)); print(s.getsockname()[1])"; }
until_ready() {
    for _ in $(seq 90); do "$@" >/dev/null 2>&1 && return; sleep 1; done
    tail "$dir"/*.log
    return 1
}

pip install --quiet psycopg2-binary
install -d -o postgres "$dir/pg"
pg_port=$(port) mlflow_port=$(port)
(
    cd "$dir"
    runuser -u postgres -- "$pg/initdb" -D pg --auth=trust >/dev/null
    runuser -u postgres -- "$pg/pg_ctl" -D pg -l pg/log -o "-p $pg_port -h 127.0.0.1 -k $dir/pg" start >/dev/null
)
MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI="" MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false \
    mlflow server --host 127.0.0.1 --port "$mlflow_port" --workers 1 --artifacts-destination "$dir/artifacts" \
    --backend-store-uri "postgresql+psycopg2://postgres@127.0.0.1:$pg_port/postgres" >"$dir/mlflow.log" 2>&1 &
pids+=($!)

mungekey --create --keyfile "$dir/munge.key"
munged --foreground --force --key-file "$dir/munge.key" --socket "$dir/munge" \
    --pid-file "$dir/munge.pid" --seed-file "$dir/munge.seed" >"$dir/munge.log" 2>&1 &
pids+=($!)
export SLURM_CONF=$dir/slurm.conf
mkdir "$dir/state" "$dir/spool"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$(port)
SlurmdPort=$(port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$dir/munge
SlurmUser=root
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=node Default=YES State=UP
CONF
until_ready test -S "$dir/munge"
slurmctld -D >"$dir/slurmctld.log" 2>&1 &
pids+=($!)
slurmd -D -N node >"$dir/slurmd.log" 2>&1 &
pids+=($!)

export CLUSTER_TRACKING_URI=http://127.0.0.1:$mlflow_port
until_ready sh -c "sinfo | grep -q idle"
until_ready python -c "import urllib.request as r; r.urlopen('$CLUSTER_TRACKING_URI/health')"
"$@"
