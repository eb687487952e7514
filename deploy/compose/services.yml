# The services that docker-compose.yml and docker-compose.postgres.yml share. Those files add the
# volumes and the order. Every service keeps its own files in /data, and /public holds no secret.

x-service: &service
  build:
    context: ../..
    target: stack
    args: &bases
      GO_IMAGE: ${GO_IMAGE:-golang:1.26.8-alpine}
      BASE_IMAGE: ${BASE_IMAGE:-alpine:3.22}
  restart: unless-stopped
  stop_grace_period: 15s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  witness:
    <<: *service
    environment:
      POLICY_URL: http://log:8080/policy
    command:
      - sh
      - -c
      - exec witness --data=/data --listen=0.0.0.0:7380 --vkey-file=/public/witness.vkey --policy="$$POLICY_URL"
    healthcheck:
      test: [CMD, wget, -qO/dev/null, http://127.0.0.1:7380/]
      interval: 2s
      start_period: 1m

  log:
    <<: *service
    build:
      context: ../..
      args: *bases
    environment:
      SEEDLOG_LISTEN: 0.0.0.0:8080 # as nginx does, which stands in for it in the other file
      SEEDLOG_CONNECT: http://127.0.0.1:8080
      SEEDLOG_METRICS_LISTEN: 0.0.0.0:8489
      PUBLIC_URL: ${PUBLIC_URL:-}
      LOCAL_URL: http://127.0.0.1:${LOG_PORT:-8480}
    command:
      - sh
      - -c
      - |
        if [ -e /public/policy ] && [ ! -e /data/policy ]; then
          echo "this stack has had a log, and its volume is empty now: put the volume back, or run logd restore" >&2
          exit 1
        fi
        trap 'kill $$!; wait $$!; exit' TERM INT
        logd serve --url "$${PUBLIC_URL:-$$LOCAL_URL}" --witness "$$(cat /public/witness.vkey)@http://witness:7380" &
        wait $$!
        status=$$?
        [ $$status = 4 ] || exit $$status
        # Docker restarts on any status. So the container stays up, unhealthy, and its owner can exec logd in it.
        echo "logd stays stopped until you restart this container" >&2
        sleep 2147483647 &
        wait $$!

  # Hands the policy to the other services, and admits the casino on a first run.
  setup:
    <<: *service
    restart: "no"
    environment:
      SEEDLOG_CONNECT: http://log:8080
    healthcheck:
      disable: true
    command:
      - sh
      - -ec
      - |
        cat /data/policy >/public/policy
        [ -e /casino/admitted ] && exit
        [ -e /casino/casino.key ] || logcli keygen casino.example --out /casino/casino.key
        logd operator add "$$(logcli keygen casino.example --from /casino/casino.key)"
        : >/casino/admitted

  monitor:
    <<: *service
    environment:
      SEEDLOG_URL: http://log:8080
    command: [sh, -ec, logcli trust /public/policy; exec logcli monitor --listen 0.0.0.0:8481]
    ports: ["${BIND:-127.0.0.1}:${MONITOR_PORT:-8481}:8481"]
    healthcheck:
      test: [CMD, wget, -qO/dev/null, http://127.0.0.1:8481/healthz]

  casino:
    <<: *service
    environment:
      SEEDLOG_URL: http://log:8080
      SEEDLOG_OPERATOR: casino.example
      SEEDLOG_KEY: /data/casino.key
    command: [casino, --data=/data, --listen=0.0.0.0:8490, --policy=/public/policy]
    ports: ["${BIND:-127.0.0.1}:${CASINO_PORT:-8490}:8490"]
    healthcheck:
      test: [CMD, wget, -qO/dev/null, http://127.0.0.1:8490/healthz]
