# From the repository's root:
#   docker build -f docker/Dockerfile -t fairfront:cuda .
#   docker build -f docker/Dockerfile -t fairfront:cpu --build-arg VARIANT=cpu .

# PyTorch's CUDA wheels carry the CUDA libraries, so both variants share one small base.
ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS python
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/fairfront/bin:$PATH
RUN python3 -m venv /opt/fairfront

FROM python AS wheel
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY conf conf
COPY src src
RUN pip wheel --no-deps --wheel-dir /wheels . \
    && python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
        > /requirements.txt

# Three layers, the largest first: PyTorch with its CUDA libraries, the other dependencies, and fairfront.
FROM python
ARG VARIANT=cuda
ARG TORCH_INDEX
COPY constraints.txt /opt/
RUN case "$VARIANT" in \
        cuda) index=https://pypi.org/simple ;; \
        cpu) index=https://download.pytorch.org/whl/cpu ;; \
        *) echo "VARIANT must be cuda or cpu" >&2; exit 2 ;; \
    esac \
    && pip install --constraint /opt/constraints.txt --index-url "${TORCH_INDEX:-$index}" --no-deps torch \
    && pip install --constraint /opt/constraints.txt torch
COPY --from=wheel /requirements.txt /opt/
RUN pip install --constraint /opt/constraints.txt --requirement /opt/requirements.txt
COPY --from=wheel /wheels /opt/wheels
RUN pip install --no-deps /opt/wheels/*.whl \
    && useradd --uid 1000 --no-create-home --home-dir /tmp fairfront \
    && install -d -o fairfront -g fairfront /app/data /app/outputs
# A container may run under the host's user id, which has no home or name in the image. Caches need both.
ENV HOME=/tmp USER=fairfront
# On a GPU, PyTorch would compile Triton kernels for some products, and the image has no C compiler.
ENV TORCH_DISABLE_NATIVE_JIT=1
USER 1000:1000
WORKDIR /app
ENTRYPOINT ["fairfront"]
CMD ["--help"]
