# docker build -t landmarkd .                       the service
# docker build -t landmarkd:deep --target deep .    with the DINOv2 features too

FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/landmarkd/bin:$PATH \
    PIP_CONSTRAINT=/opt/landmarkd/constraints.txt \
    PIP_NO_CACHE_DIR=1 \
    LANDMARKD_HOST=0.0.0.0 \
    LANDMARKD_DATA_DIR=/data
# A container on its own starts a private Redis.
RUN apt-get update \
    && apt-get install -y --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home landmarkd \
    && install -d -o landmarkd -g landmarkd /data \
    && python -m venv /opt/landmarkd
COPY constraints.txt /opt/landmarkd/
RUN --mount=target=/source,rw pip install /source
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=120s \
    CMD python -c "import os, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.getenv('LANDMARKD_PORT') or 8000)); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"
ENTRYPOINT ["landmarkd"]
CMD ["serve"]

FROM base AS deep
ENV LANDMARKD_DINOV2_FOLDER=/opt/dinov2
# Name PyTorch's CPU index here to leave out several gigabytes of CUDA.
ARG PIP_EXTRA_INDEX_URL
RUN --mount=target=/source,rw pip install "/source[deep]" \
    && $(python -c "from models.features.dinov2 import DOWNLOAD_COMMAND as c; print(c)") --local-dir /opt/dinov2 \
    && chmod -R a+rX /opt/dinov2
USER 10001

FROM base AS service
USER 10001
