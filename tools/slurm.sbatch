#!/bin/bash
# Runs a make target on every node of a Slurm job, and goes on after pre-emption or the time limit.
#
#   make install
#   sbatch --nodes=2 --gpus-per-node=4 --cpus-per-task=32 --time=24:00:00 \
#       tools/slurm.sbatch pretrain ARGS="seed=1"
#
# Submit it from the checkout, on a file system that the nodes share and that supports flock.
#
#SBATCH --job-name=kikitori
#SBATCH --ntasks-per-node=1
#SBATCH --requeue
#SBATCH --signal=B:USR1@180
#SBATCH --open-mode=append
set -u

# Slurm requeues a pre-empted job by itself, but not one that runs out of time. On either, the
# trainer takes SIGTERM as the order to save its step. A job that you cancel stays cancelled.
out_of_time=
trap 'out_of_time=1; scancel --signal=TERM "$SLURM_JOB_ID"' USR1
trap : TERM

first_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
export MASTER=$first_node:$((20000 + SLURM_JOB_ID % 10000))
export NODES=$SLURM_JOB_NUM_NODES
export GPUS=${GPUS:-${SLURM_GPUS_ON_NODE:-1}}

# The first node goes on to evaluate after the others have finished.
srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=1 --wait=0 \
    bash -c 'exec make NODE_RANK="$SLURM_NODEID" "$@"' make "$@" &
step=$!
# A trapped signal interrupts `wait`.
while wait "$step"; status=$?; kill -0 "$step" 2>/dev/null; do :; done

if [[ $out_of_time && $status != 0 ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
