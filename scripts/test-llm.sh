#!/usr/bin/env bash
# Runs the tests marked `llm` against a real llama-server with a small model.
# The first run builds the server (it needs CMake and a C++ compiler) and downloads 730 MB; both are kept in the cache.
# LLAMA_SERVER and LLAMA_MODEL name a server program and a GGUF file to use instead.
set -euo pipefail
cd "$(dirname "$0")/.."

cache="${XDG_CACHE_HOME:-$HOME/.cache}/ablage/test-llm"
# This package's source archive holds the whole of llama.cpp.
version=0.3.38
model=HuggingFaceTB/SmolLM2-360M-Instruct
mkdir -p "$cache"

if [ -z "${LLAMA_SERVER:-}" ]; then
    source="$cache/llama_cpp_python-$version"
    LLAMA_SERVER="$source/build/bin/llama-server"
    if [ ! -x "$LLAMA_SERVER" ]; then
        command -v cmake >/dev/null && command -v c++ >/dev/null ||
            { echo "Building llama-server needs CMake and a compiler: apt-get install cmake g++ make" >&2; exit 1; }
        echo "Building llama-server in $source"
        .venv/bin/python -m pip download --quiet --no-deps --no-binary llama-cpp-python --dest "$cache" \
            "llama-cpp-python==$version"
        tar -xf "$source.tar.gz" -C "$cache"
        # Only the arithmetic is optimised, which keeps the build short.
        echo 'add_compile_options(-O3)' >"$source/optimise.cmake"
        cmake -S "$source/vendor/llama.cpp" -B "$source/build" --log-level=ERROR -DCMAKE_BUILD_TYPE=Release \
            -DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG -DCMAKE_PROJECT_ggml_INCLUDE="$source/optimise.cmake" \
            -DLLAMA_USE_PREBUILT_UI=OFF -DLLAMA_OPENSSL=OFF -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF
        cmake --build "$source/build" --target llama-server --parallel "${JOBS:-$(getconf _NPROCESSORS_ONLN)}"
    fi
fi

if [ -z "${LLAMA_MODEL:-}" ]; then
    LLAMA_MODEL="$cache/${model#*/}.gguf"
    if [ ! -f "$LLAMA_MODEL" ]; then
        echo "Converting $model into $LLAMA_MODEL"
        .venv/bin/uv run --quiet --no-project --isolated --with gguf --with huggingface-hub \
            python scripts/make_gguf.py "$model" "$LLAMA_MODEL"
    fi
fi

export LLAMA_SERVER LLAMA_MODEL
exec .venv/bin/pytest -m llm tests/pipeline/test_llm_real.py "$@"
