# From the repository's root:
#   docker build -f infra/Dockerfile -t ray-buddha:cpu .
#   docker build -f infra/Dockerfile -t ray-buddha:cuda --build-arg TORCH=cu130 .
# PyTorch's CUDA wheels carry their own libraries, so both images share one base.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
ARG TORCH=cpu
RUN pip install --no-cache-dir "uv>=0.9"
WORKDIR /source
COPY pyproject.toml README.md ./
# The dependencies have a layer of their own, which a change of code does not rebuild.
RUN uv venv /opt/venv \
    && uv pip install --python /opt/venv --no-cache --compile-bytecode --torch-backend "${TORCH}" \
        --requirements pyproject.toml --extra mlflow
COPY ray_buddha ray_buddha
RUN uv pip install --python /opt/venv --no-cache --compile-bytecode --no-deps .

FROM ${BASE}
# KubeRay's readiness probe for Serve's workers calls wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 buddha
COPY --from=build /opt/venv /opt/venv
COPY jobs /opt/ray-buddha/jobs
COPY serve /opt/ray-buddha/serve
# Some clusters mount the GPU's driver under /usr/local/nvidia.
ENV PATH=/opt/venv/bin:/usr/local/nvidia/bin:${PATH} \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    RAY_USAGE_STATS_ENABLED=0
# A number, so that Kubernetes can verify runAsNonRoot.
USER 1000
WORKDIR /home/buddha
CMD ["ray-buddha", "--help"]
