# From the repository's root:
#   docker build -f docker/Dockerfile -t fairfront:cuda .
#   docker build -f docker/Dockerfile -t fairfront:cpu --build-arg VARIANT=cpu .

# PyTorch's CUDA wheels carry the CUDA libraries, so both variants share one small base.
ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS build
ARG VARIANT=cuda
ARG TORCH_INDEX
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/fairfront/bin:$PATH
WORKDIR /source

# PyTorch has its own layer, since it is most of the download and seldom changes.
COPY constraints.txt ./
RUN case "$VARIANT" in \
        cuda) index=https://pypi.org/simple ;; \
        cpu) index=https://download.pytorch.org/whl/cpu ;; \
        *) echo "VARIANT must be cuda or cpu" >&2; exit 2 ;; \
    esac \
    && python3 -m venv /opt/fairfront \
    && pip install --constraint constraints.txt --index-url "${TORCH_INDEX:-$index}" --no-deps torch

COPY pyproject.toml README.md LICENSE ./
COPY conf conf
COPY src src
RUN pip install --constraint constraints.txt .

FROM ${BASE}
COPY --from=build /opt/fairfront /opt/fairfront
RUN useradd --uid 1000 --no-create-home --home-dir /tmp fairfront \
    && install -d -o fairfront -g fairfront /app/data /app/outputs
# A container may run under the host's user id, which has no home or name in the image. Caches need both.
ENV PATH=/opt/fairfront/bin:$PATH HOME=/tmp USER=fairfront
USER 1000:1000
WORKDIR /app
ENTRYPOINT ["fairfront"]
CMD ["--help"]
