# The same stack with the log on PostgreSQL, as two replicas behind nginx:
#
#   docker compose -f docker-compose.postgres.yml up
#
# It is a log of its own. Compose gives both files one project, so no service, network or volume here
# is named as in the other file, and the two can run side by side on different ports.

x-replica: &replica
  extends: {file: deploy/compose/services.yml, service: log}
  environment:
    SEEDLOG_DATABASE: postgres://seedlog@database/seedlog
    PGPASSWORD: ${POSTGRES_PASSWORD:-seedlog}
    # The replicas publish no port, so only this stack's containers can reach them.
    SEEDLOG_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  volumes: [pg-log:/data, "pg-public:/public:ro"]
  networks: {pg: {aliases: [replicas]}, storage: {}}
  depends_on:
    database: {condition: service_healthy}
    pg-witness: {condition: service_healthy}

services:
  database:
    image: ${POSTGRES_IMAGE:-postgres:17-alpine}
    restart: unless-stopped
    environment:
      POSTGRES_USER: seedlog
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-seedlog}
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes: [pg-database:/var/lib/postgresql/data]
    networks: [storage]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=seedlog]
      interval: 2s
      start_period: 2m

  pg-witness:
    extends: {file: deploy/compose/services.yml, service: witness}
    # From a replica, as nginx waits for the replicas, and they are not ready until the witness knows the log.
    environment: {POLICY_URL: "http://replica1:8080/policy"}
    volumes: [pg-witness:/data, pg-public:/public]
    networks: {pg: {aliases: [witness]}}

  replica1: *replica
  replica2: *replica

  pg-log:
    image: ${NGINX_IMAGE:-nginx:1.28-alpine}
    restart: unless-stopped
    volumes:
      - ./deploy/nginx/seedlog.conf:/etc/nginx/conf.d/default.conf:ro
      - ./deploy/compose/upstream.conf:/etc/nginx/conf.d/upstream.conf:ro
    ports: ["${BIND:-127.0.0.1}:${LOG_PORT:-8480}:8080"]
    networks: {pg: {aliases: [log]}}
    healthcheck:
      test: [CMD, wget, -qO/dev/null, http://127.0.0.1:8080/readyz]
      interval: 2s
      start_period: 1m
    depends_on:
      replica1: {condition: service_healthy}
      replica2: {condition: service_healthy}

  pg-setup:
    extends: {file: deploy/compose/services.yml, service: setup}
    volumes: [pg-log:/data, pg-public:/public, pg-casino:/casino]
    networks: [pg]
    depends_on:
      pg-log: {condition: service_healthy}

  pg-monitor:
    extends: {file: deploy/compose/services.yml, service: monitor}
    volumes: [pg-monitor:/data, "pg-public:/public:ro"]
    networks: [pg]
    depends_on:
      pg-setup: {condition: service_completed_successfully}

  pg-casino:
    extends: {file: deploy/compose/services.yml, service: casino}
    volumes: [pg-casino:/data, "pg-public:/public:ro"]
    networks: [pg]
    depends_on:
      pg-setup: {condition: service_completed_successfully}

networks:
  pg:
  storage: {internal: true}

volumes:
  pg-database:
  pg-log:
  pg-witness:
  pg-monitor:
  pg-casino:
  pg-public:
