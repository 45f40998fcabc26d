# Two nodes and PostgreSQL behind a proxy that does TLS, on one machine. See docs/production.md.
name: antiphon

x-environment: &environment
  ANTIPHON_CONFIG: /etc/antiphon/server.yaml
  ANTIPHON_DB: postgresql://antiphon@database/antiphon
  ANTIPHON_PUBLIC_URL: https://${DOMAIN:?set it in deploy/.env to this machine's name in DNS}
  ANTIPHON_SECRET_KEY: ${ANTIPHON_SECRET_KEY:?set it in deploy/.env; `openssl rand -hex 32` makes one}
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env; `openssl rand -hex 32` makes one}
  PUBLIC_ADDRESS: ${PUBLIC_ADDRESS:?set it in deploy/.env to the IP address at which browsers reach this machine}

x-node: &node
  build: ..
  init: true
  restart: unless-stopped
  # `drain_s` in server.yaml, and time to hang up what is left.
  stop_grace_period: 630s
  depends_on:
    database: {condition: service_healthy}

services:
  one:
    <<: *node
    environment: {<<: *environment, WEBRTC_PORTS: 50000-50049}
    ports: ["50000-50049:50000-50049/udp"]
    volumes: ["one:/data", "storage:/data/storage", "cache:/cache", "./server.yaml:/etc/antiphon/server.yaml:ro"]

  two:
    <<: *node
    environment: {<<: *environment, WEBRTC_PORTS: 50050-50099}
    ports: ["50050-50099:50050-50099/udp"]
    volumes: ["two:/data", "storage:/data/storage", "cache:/cache", "./server.yaml:/etc/antiphon/server.yaml:ro"]

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: antiphon
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which is not open while the database is first being made.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=antiphon]
      interval: 2s
      retries: 30

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN:?set it in deploy/.env}
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data", "./Caddyfile:/etc/caddy/Caddyfile:ro"]

volumes: {one: {}, two: {}, storage: {}, cache: {}, database: {}, certificates: {}}
