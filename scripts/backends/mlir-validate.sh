#!/usr/bin/env bash
# Installs tosa-opt and MLIR 21, and runs their validators. Arguments go on to `verify`.
name=mlir-validate
source "$(dirname "$0")/common.bash"
install -e '.[tosa-tools]'
install_mlir_21

known=verifier/backends/mlir/known-validate
verify mlir-validate --expect $known.toml
verify mlir-validate-21 --backend-option "path=$mlir_21" --expect $known-21.toml --tag negative
exit $status
