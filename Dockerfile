# docker build -t landmarkd .                           the whole service, for CPUs
# docker build -t landmarkd --build-arg TORCH=cuda .    to train and detect on an NVIDIA GPU
# docker build -t landmarkd-slim --target slim .        for `serve --model`: no PyTorch, Redis or weights

ARG BASE=python:3.11-slim-bookworm
FROM $BASE AS base
ENV PATH=/opt/landmarkd/bin:$PATH \
    PIP_CONSTRAINT=/opt/landmarkd/constraints.txt \
    PIP_NO_CACHE_DIR=1 \
    HF_HOME=/opt/weights \
    NUMBA_CPU_FEATURES="" \
    LANDMARKD_HOST=0.0.0.0
RUN useradd --uid 10001 --create-home landmarkd && python -m venv /opt/landmarkd
# Kernels that are compiled for a family of processors serve on any machine of it. ENV cannot choose the family.
RUN family=$([ "$(uname -m)" = x86_64 ] && echo x86-64-v3 || echo generic) \
    && echo "import os; os.environ.setdefault('NUMBA_CPU_NAME', '$family')" \
        > "$(python -c 'import site; print(site.getsitepackages()[0])')/kernels.pth"
COPY constraints.txt pyproject.toml scripts/slim-requirements.py /opt/landmarkd/
ARG PIP_EXTRA_INDEX_URL
RUN cd /opt/landmarkd && python slim-requirements.py > slim.txt && pip install -r slim.txt
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=120s \
    CMD python -c "import http.client as h; from runtime.settings import Settings; c = h.HTTPConnection('127.0.0.1', Settings().port); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"
ENTRYPOINT ["landmarkd"]
CMD ["serve"]

FROM base AS slim
RUN --mount=target=/source,rw pip install --no-deps /source && python -m worker.rehearsal
USER 10001

FROM base AS full
ENV LANDMARKD_DATA_DIR=/data
# A container on its own starts a private Redis.
RUN apt-get update \
    && apt-get install -y --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o landmarkd -g landmarkd /data /opt/weights
ARG TORCH
ARG PIP_EXTRA_INDEX_URL
RUN --mount=target=/source,rw sh /source/scripts/install-cpu-torch.sh && pip install /source && python -m worker.rehearsal
# The two builds of ONNX Runtime own the same files, so one must go first.
RUN [ "$TORCH" != cuda ] || { pip uninstall -y onnxruntime \
    && pip install "onnxruntime-gpu[cuda,cudnn]==$(sed -n 's/^onnxruntime==//p' "$PIP_CONSTRAINT")"; }
USER 10001
# With the backbones' weights inside, a container needs no connection. WEIGHTS=no leaves them to be fetched on need.
ARG WEIGHTS=yes
RUN [ "$WEIGHTS" = no ] || python -c "from models.features.backbones import DINOV2, RESNET; RESNET.weights(); DINOV2.weights()"
VOLUME /data
