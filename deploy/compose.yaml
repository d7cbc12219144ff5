name: kernelindex

x-kernelindex: &kernelindex
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    DATABASE_URL: postgres://kernelindex:${POSTGRES_PASSWORD:?Set it in deploy/.env}@postgres:5432/kernelindex
    REDIS_URL: redis://redis:6379/0
    KERNELINDEX_SECRET_KEY: ${KERNELINDEX_SECRET_KEY:?Set it in deploy/.env}
  volumes:
    - data:/data
  init: true
  restart: unless-stopped

services:
  web:
    <<: *kernelindex
    # Only the machine itself, where your proxy is.
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_started}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 10s
      # The first start after an upgrade migrates the database and rebuilds its ranks.
      start_period: 10m

  # These two wait for web, which migrates.
  worker:
    <<: *kernelindex
    command: celery -A kernelindex worker
    depends_on:
      web: {condition: service_healthy}

  beat:
    <<: *kernelindex
    command: celery -A kernelindex beat
    depends_on:
      web: {condition: service_healthy}

  postgres:
    image: postgres:15
    # Docker's own 64 MB is too little for parallel queries and vacuuming.
    shm_size: 256mb
    environment:
      POSTGRES_USER: kernelindex
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, kernelindex]
      interval: 5s
      retries: 12
    restart: unless-stopped

  # It keeps nothing: the database is the truth about work.
  redis:
    image: redis:7
    command: [redis-server, --save, ""]
    restart: unless-stopped

volumes:
  data:
  postgres:
