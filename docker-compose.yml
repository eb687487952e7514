# A log on SQLite with a witness, a monitor and the example casino: docker compose up
#
#   http://127.0.0.1:8480  the log        http://127.0.0.1:8481  the monitor        http://127.0.0.1:8490  the casino
#
# docs/running.md lists the settings.

services:
  witness:
    extends: {file: deploy/compose/services.yml, service: witness}
    volumes: [witness:/data, public:/public]

  log:
    extends: {file: deploy/compose/services.yml, service: log}
    volumes: [log:/data, "public:/public:ro"]
    ports: ["${BIND:-127.0.0.1}:${LOG_PORT:-8480}:8080"]
    depends_on:
      witness: {condition: service_healthy}

  setup:
    extends: {file: deploy/compose/services.yml, service: setup}
    volumes: [log:/data, public:/public, casino:/casino]
    depends_on:
      log: {condition: service_healthy}

  monitor:
    extends: {file: deploy/compose/services.yml, service: monitor}
    volumes: [monitor:/data, "public:/public:ro"]
    depends_on:
      setup: {condition: service_completed_successfully}

  casino:
    extends: {file: deploy/compose/services.yml, service: casino}
    volumes: [casino:/data, "public:/public:ro"]
    depends_on:
      setup: {condition: service_completed_successfully}

volumes:
  log:
  witness:
  monitor:
  casino:
  public:
