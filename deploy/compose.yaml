# One host, with TLS from Caddy. Copy fourfold.env.example to .env beside this file, fill it in, then:
#   docker compose up --detach --build
#   docker compose exec web fourfold doctor
# To back up, since only the data folder can be written to:
#   docker compose exec web fourfold backup --out backup.zip
#   docker compose cp web:/var/lib/fourfold/backup.zip . && docker compose exec web rm backup.zip
name: fourfold

x-fourfold: &fourfold
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  stop_grace_period: 70s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    DATABASE_URL: postgres://fourfold:${POSTGRES_PASSWORD:?set it in .env}@postgres/fourfold
    REDIS_URL: redis://redis:6379/0
    # Only the proxy publishes a port, so only it and these containers can reach the web server.
    FOURFOLD_TRUSTED_PROXIES: "*"
  volumes: ["data:/var/lib/fourfold"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *fourfold
    command: [serve, --only, web, --host, 0.0.0.0, --workers, "2"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
      start_period: 60s
  worker:
    <<: *fourfold
    command: [serve, --only, worker]
  beat:
    <<: *fourfold
    command: [serve, --only, beat]

  proxy:
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${FOURFOLD_BASE_URL:?set it in .env}", --to, "web:8000"]
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: fourfold
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fourfold]
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  certificates:
  data:
  database:
