#!/usr/bin/env bash
# Installs tosa-opt and MLIR 21, and runs their validators. Arguments go to `verify`.
set -euo pipefail
cd "$(dirname "$0")/../.."
backends=$(realpath -m "${TOSA_BACKENDS:-.venv-backends}")
env=$backends/mlir-validate llvm=$backends/llvm21

[[ -x $llvm/bin/mlir-opt ]] || micromamba create -y -p "$llvm" -c conda-forge mlir=21.1.8
[[ -x $env/bin/tosa-conformance ]] || { python3 -m venv "$env" && "$env/bin/pip" install -e '.[tosa-tools]'; }

verify() {
  "$env/bin/tosa-conformance" verify --backend mlir-validate \
    --expect "verifier/backends/mlir/known-${1#mlir-}.toml" --report "output/reports/$1.jsonl" "${@:2}"
}
status=0
verify mlir-validate "$@" || status=$?
verify mlir-validate-21 --backend-option "path=$llvm/bin/mlir-opt" --tag negative "$@" || status=$?
exit $status
