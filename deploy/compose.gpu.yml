# Gives the workers an NVIDIA GPU. The host needs the NVIDIA Container Toolkit.
# docker compose -f docker-compose.yml -f deploy/compose.gpu.yml up --build
services:
  worker:
    build:
      args:
        TORCH: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
