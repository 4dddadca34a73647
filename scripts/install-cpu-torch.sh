#!/bin/sh
# Installs PyTorch's CPU build on a Linux machine without a GPU, since the usual build brings gigabytes of CUDA.
# Where it cannot be had this gives up within seconds, and installing landmarkd brings the usual build.
# TORCH=cuda asks for that one.

if [ "${TORCH:-}" = cuda ] || [ "$(uname)" != Linux ] || nvidia-smi >/dev/null 2>&1; then
    exit 0
fi
torch=$(grep '^torch==' "$(dirname "$0")/../constraints.txt")
install="pip install --quiet --disable-pip-version-check --no-deps"

# First wherever pip already looks, then at PyTorch's own index, whose address uv knows.
$install "$torch+cpu" 2>/dev/null && exit 0
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
$install --target "$tools" uv &&
    UV_HTTP_RETRIES=0 UV_HTTP_CONNECT_TIMEOUT=5 "$tools/bin/uv" pip install --no-cache --no-deps \
        --python "$(command -v python)" --torch-backend cpu "$torch" 2>/dev/null ||
    echo "PyTorch's CPU build cannot be had from here, so the usual one is installed."
