#!/usr/bin/env bash
# Builds the release archives, the verifier as one file, and their checksums in dist/. The same commit and Go
# version give the same bytes. It needs GNU tar and cp, gzip and zip; make dist builds the WebAssembly first.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty)}
stamp=@${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
export CGO_ENABLED=0 TZ=UTC LC_ALL=C

rm -rf dist
mkdir dist
page=seedlog-$version-verifier.html
go run -trimpath ./internal/web/mksite file "dist/$page"
for target in ${TARGETS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}; do
  name=seedlog-$version-${target/\//-}
  mkdir -p "dist/$name"
  GOOS=${target%/*} GOARCH=${target#*/} go build -trimpath -buildvcs=false -o "dist/$name/" \
    -ldflags "-s -w -X github.com/seedlog/seedlog/internal/platform/release.version=$version" ./cmd/logd ./cmd/logcli
  cp -R LICENSE README.md CHANGELOG.md docs "dist/$name/"
  cp "dist/$page" "dist/$name/seedlog-verifier.html"
  cp --parents api/openapi.yaml api/fairness/*.js examples/node/*.mjs examples/python/*.py \
    deploy/*.yml deploy/*.service deploy/nginx/* "dist/$name/"
  (
    cd dist
    chmod -R u=rwX,go=rX "$name"
    find "$name" -exec touch -d "$stamp" {} +
    if [[ $target == windows/* ]]; then
      find "$name" -type f | sort | zip -qX "$name.zip" -@
    else
      tar --sort=name --owner=0 --group=0 --numeric-owner --format=ustar -cf - "$name" | gzip -n >"$name.tar.gz"
    fi
    rm -r "$name"
  )
done
(cd dist && sha256sum seedlog-* | tee SHA256SUMS)
