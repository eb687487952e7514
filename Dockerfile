# The last stage is the image of logd and logcli. The stage "stack" adds what only the compose files run.
ARG GO_IMAGE=golang:1.26.8-alpine
ARG BASE_IMAGE=alpine:3.22

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY . .
# What --version says. The builder gets no Git history to take it from.
ARG VERSION
RUN export CGO_ENABLED=0 GOFLAGS=-trimpath \
 && go generate ./internal/web/... \
 && go build -ldflags="-s -w -X github.com/seedlog/seedlog/internal/platform/release.version=$VERSION" \
      -o /out/bin/ ./cmd/logd ./cmd/logcli \
 && go build -ldflags="-s -w" -o /out/stack/ ./deploy/witness ./examples/casino \
      filippo.io/torchwood/cmd/litewitness filippo.io/torchwood/cmd/witnessctl \
 && mkdir /out/empty

FROM ${BASE_IMAGE} AS seedlog
COPY --from=build /out/bin/ /usr/local/bin/
# A new volume takes its owner from the folder that it covers.
COPY --from=build --chown=65532:65532 /out/empty /data
USER 65532:65532
ENV SEEDLOG_DATA=/data SEEDLOG_HOME=/data/home SEEDLOG_LISTEN=0.0.0.0:8480 SEEDLOG_CONNECT=http://127.0.0.1:8480
EXPOSE 8480
HEALTHCHECK --interval=5s --timeout=10s --start-period=2m CMD ["logd", "health"]
CMD ["logd", "serve"]

FROM seedlog AS stack
COPY --from=build /out/stack/ /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/empty /public
COPY --from=build --chown=65532:65532 /out/empty /casino

FROM seedlog
