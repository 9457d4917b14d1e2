# The team set-up. It reads .env: see docs/deployment.md.

x-evalsite: &evalsite
  build: .
  restart: unless-stopped
  init: true
  env_file: .env
  environment:
    DATABASE_URL: postgres://evalsite:${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}@postgres/evalsite
    REDIS_URL: redis://redis:6379/0
    EVALSITE_LOG_LEVEL: ${EVALSITE_LOG_LEVEL:-info}
  volumes:
    - home:/data
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *evalsite
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health/')"]
      start_period: 60s

  worker:
    <<: *evalsite
    command: [worker]

  beat:
    <<: *evalsite
    command: [beat]

  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: evalsite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=evalsite]
      interval: 3s
      retries: 30

  # A message only wakes a worker, so Redis keeps nothing on disk.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s

volumes:
  database:
  home:
