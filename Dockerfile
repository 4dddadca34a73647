# docker build -t landmarkd .                           for CPUs
# docker build -t landmarkd --build-arg TORCH=cuda .    to train on an NVIDIA GPU

FROM python:3.11-slim-bookworm
ENV PATH=/opt/landmarkd/bin:$PATH \
    PIP_CONSTRAINT=/opt/landmarkd/constraints.txt \
    PIP_NO_CACHE_DIR=1 \
    HF_HOME=/opt/weights \
    LANDMARKD_HOST=0.0.0.0 \
    LANDMARKD_DATA_DIR=/data
# A container on its own starts a private Redis.
RUN apt-get update \
    && apt-get install -y --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home landmarkd \
    && install -d -o landmarkd -g landmarkd /data /opt/weights \
    && python -m venv /opt/landmarkd
COPY constraints.txt /opt/landmarkd/
ARG TORCH
ARG PIP_EXTRA_INDEX_URL
RUN --mount=target=/source,rw sh /source/scripts/install-cpu-torch.sh && pip install /source
USER 10001
# With the backbones' weights inside, a container needs no connection. Without them, it fetches them on need.
RUN python -c "from models.features.backbones import DINOV2, RESNET; RESNET.weights(); DINOV2.weights()" || true
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=120s \
    CMD python -c "import http.client as h; from runtime.settings import Settings; c = h.HTTPConnection('127.0.0.1', Settings().port); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"
ENTRYPOINT ["landmarkd"]
CMD ["serve"]
