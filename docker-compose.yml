# echo "LANDMARKD_API_KEY=$(openssl rand -hex 24)" > .env
# docker compose up --build --scale worker=2
name: landmarkd

x-landmarkd: &landmarkd
  build:
    context: .
    args: [TORCH, WEIGHTS, PIP_EXTRA_INDEX_URL] # for a GPU, add deploy/compose.gpu.yml
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: # any further LANDMARKD_* setting
    - path: .env
      required: false
  volumes: ["data:/data"]
  depends_on: [redis]

services:
  api:
    <<: *landmarkd
    command: [serve, --workers, "0"]
    ports: ["${PUBLISH:-127.0.0.1:${LANDMARKD_PORT:-8000}}:8000"]
    environment:
      LANDMARKD_PORT: 8000 # inside the container. The one in .env is the published port.
      REDIS_URL: redis://redis:6379
      LANDMARKD_API_KEY: ${LANDMARKD_API_KEY:?set it in .env to a long random text}
      LANDMARKD_DETECT_KEY: ${LANDMARKD_DETECT_KEY:-}

  worker:
    <<: *landmarkd
    command: [worker]
    environment:
      REDIS_URL: redis://redis:6379
    healthcheck:
      disable: true # the image's check is of the API, whose /readyz counts the workers

  # Not published, and not saved: the data folder holds the truth, and the queue is filled again from it.
  redis:
    image: redis:8-alpine
    command: [redis-server, --save, ""]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 15s

volumes:
  data:
