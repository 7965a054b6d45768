#!/usr/bin/env bash
# Starts one Dask worker for each GPU of this host, and stops them all when one ends.
#   dask-workers.sh SCHEDULER_ADDRESS [options of `dask worker`]
# CUDA_VISIBLE_DEVICES chooses the GPUs. Name one twice ("0,0,1,1") to give it two workers.
set -euo pipefail

scheduler=${1:?usage: dask-workers.sh SCHEDULER_ADDRESS [options of dask worker]}
shift
gpus=${CUDA_VISIBLE_DEVICES:-$(nvidia-smi --query-gpu=uuid --format=csv,noheader)}

workers=()
trap 'kill "${workers[@]}" 2>/dev/null || true; wait' EXIT
for gpu in ${gpus//,/ }; do
    # Dask would pause or end a worker for the memory that its models take.
    CUDA_VISIBLE_DEVICES=$gpu dask worker "$scheduler" \
        --nworkers 1 --nthreads 1 --memory-limit 0 --no-dashboard "$@" &
    workers+=($!)
done
wait -n
