# One image for Dataflow, Flink and Dask workers, and for the command itself.
# From the repository's root: docker build --file deploy/Dockerfile --tag newslink .
# Add --build-arg DEVICE=cpu for a much smaller image without CUDA.

# Keep the Beam version equal to that in constraints.txt, and Python equal to the launcher's.
FROM apache/beam_python3.11_sdk:2.78.0 AS beam

# torch's wheels hold the CUDA libraries, so only the driver has to come from the host.
FROM python:3.11-slim-bookworm
COPY --from=beam /opt/apache/beam /opt/apache/beam

# Dataflow mounts the driver at /usr/local/nvidia.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1 \
    HF_HOME=/opt/huggingface

WORKDIR /opt/newslink
COPY constraints.txt ./
# PyPI's torch depends on CUDA. PyTorch's own build without it satisfies the same constraint.
ARG DEVICE=cuda
RUN case "$DEVICE" in \
        cuda) ;; \
        cpu) pip install --no-cache-dir --no-deps --constraint constraints.txt \
            --index-url https://download.pytorch.org/whl/cpu torch ;; \
        *) echo "DEVICE is cuda or cpu" >&2; exit 1 ;; \
    esac
COPY setup.py pyproject.toml README.md ./
COPY package package
COPY models models
COPY transforms transforms
COPY pipeline pipeline
RUN pip install --no-cache-dir --constraint constraints.txt '.[delta,html]' 'apache-beam[gcp]' \
    && newslink download \
    && chmod -R a+rX "$HF_HOME"
ENV HF_HUB_OFFLINE=1

COPY deploy/dask-workers.sh /usr/local/bin/
WORKDIR /data
ENTRYPOINT ["/opt/apache/beam/boot"]
