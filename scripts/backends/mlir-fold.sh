#!/usr/bin/env bash
# Installs MLIR 21 and runs its folders on every all-constant case. Arguments go to `verify`.
set -euo pipefail
cd "$(dirname "$0")/../.."
backends=$(realpath -m "${TOSA_BACKENDS:-.venv-backends}")
env=$backends/mlir-fold llvm=$backends/llvm21

[[ -x $llvm/bin/mlir-opt ]] || micromamba create -y -p "$llvm" -c conda-forge mlir=21.1.8
[[ -x $env/bin/tosa-conformance ]] || { python3 -m venv "$env" && "$env/bin/pip" install -e .; }

verify() {
  "$env/bin/tosa-conformance" verify --backend mlir-fold --backend-option "path=$llvm/bin/mlir-opt" "$@"
}
status=0
verify --tag constant --expect verifier/backends/mlir/known-fold.toml \
  --report output/reports/mlir-fold.jsonl "$@" || status=$?
# This pass has a constant-transpose fold of its own.
verify --tag constant --op transpose --backend-option passes=tosa-reduce-transposes \
  --report output/reports/mlir-fold-reduce-transposes.jsonl "$@" || status=$?
exit $status
