#!/usr/bin/env bash
# Installs Arm's ML SDK for Vulkan and lavapipe, and runs the smoke tier. Arguments go on to `verify`.
set -euo pipefail
cd "$(dirname "$0")/../.."
backends=${TOSA_BACKENDS:-.venv-backends}
venv=$backends/arm-mlsdk

if [ ! -x "$venv/bin/tosa-conformance" ]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install -e . ai-ml-emulation-layer-for-vulkan==0.11.0 \
    ai-ml-sdk-{model-converter,vgf-library,scenario-runner}==0.11.0
fi
if [ ! -e "$backends/lavapipe/lib/libvulkan_lvp.so" ]; then
  micromamba create -y -p "$(cd "$backends" && pwd)/lavapipe" -c conda-forge \
    mesa-lavapipe=26.2.3 libvulkan-loader=1.4.357
fi

"$venv/bin/tosa-conformance" verify --backend arm-mlsdk \
  --backend-option "lavapipe=$backends/lavapipe" --tier smoke --tosa-version 1.0 \
  --expect verifier/backends/known/arm-mlsdk.toml --report output/reports/arm-mlsdk.jsonl "$@"
