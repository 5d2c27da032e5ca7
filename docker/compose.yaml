name: fairfront

x-run: &run
  user: ${FAIRFRONT_USER:-1000:1000}
  init: true
  volumes:
    # Docker would create a missing folder as root, and the run could not write to it.
    - type: bind
      source: ${FAIRFRONT_INPUTS:-..}
      target: /app/data
      read_only: true
      bind: { create_host_path: false }
    - &outputs
      type: bind
      source: ${FAIRFRONT_OUTPUTS:-../outputs}
      target: /app/outputs
      bind: { create_host_path: false }

x-cpu-image: &cpu-image
  image: fairfront:cpu
  pull_policy: build
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args: { VARIANT: cpu }

services:
  gpu:
    <<: *run
    profiles: [gpu]
    image: fairfront:cuda
    pull_policy: build
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args: { VARIANT: cuda }
    command: [search, trainer.accelerator=gpu]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

  cpu:
    <<: [*run, *cpu-image]
    profiles: [cpu]
    command: [search]

  serve:
    <<: *run
    profiles: [serve]
    image: fairfront:scoring
    pull_policy: build
    build:
      context: ..
      dockerfile: docker/Dockerfile.scoring
    # It listens on the container's interfaces, so it does not start without a token.
    environment: [FAIRFRONT_TOKEN]
    command:
      - serve
      - model=${FAIRFRONT_MODEL:-outputs/detector}
      - history=${FAIRFRONT_HISTORY:-data/reviews.csv}
      - store=${FAIRFRONT_STORE:-outputs/reviews.db}
      - host=0.0.0.0
    ports: ["127.0.0.1:8000:8000"]
    restart: on-failure:5
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      start_period: 5m

  tensorboard:
    <<: *cpu-image
    user: ${FAIRFRONT_USER:-1000:1000}
    init: true
    # TensorBoard has no login. It listens on the container's interfaces, and only the host's loopback reaches it.
    entrypoint: [tensorboard, --logdir, /app/outputs, --host, 0.0.0.0, --port, "6006"]
    ports: ["127.0.0.1:6006:6006"]
    volumes:
      - { <<: *outputs, read_only: true }
