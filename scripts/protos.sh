#!/usr/bin/env bash
# Writes the stubs beside the .proto files. With --check it writes nothing, and fails on stale stubs or a lint fault.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH="$PWD/.venv/bin:$PATH"

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
# googleapis-common-protos installs google/api/*.proto beside its Python modules.
packages=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
protoc() { python -m grpc_tools.protoc -I protos -I "$packages" "$@"; }

protoc --python_out="$out" --mypy_out=quiet:"$out" protos/ablage/v1/*.proto
protoc --grpc_python_out="$out" --mypy_grpc_out=quiet:"$out" protos/ablage/v1/*_service.proto
# The gateway builds its routes and its OpenAPI file from this set, which keeps the comments.
protoc --include_source_info --descriptor_set_out="$out/ablage/v1/descriptors.binpb" protos/ablage/v1/*.proto

if [ "${1:-}" = --check ]; then
    diff -rq -x '*.proto' -x __init__.py -x __pycache__ "$out/ablage/v1" protos/ablage/v1 ||
        { echo "The stubs are stale. Run: make protos" >&2; exit 1; }
    protoc --include_imports --include_source_info --descriptor_set_out="$out/all.binpb" protos/ablage/v1/*.proto
    buf lint "$out/all.binpb" --config protos/buf.yaml --path ablage
else
    rm -f protos/ablage/v1/*_pb2*
    cp "$out"/ablage/v1/* protos/ablage/v1/
fi
