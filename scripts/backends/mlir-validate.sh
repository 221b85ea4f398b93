#!/usr/bin/env bash
# Installs tosa-opt and MLIR 21, and runs their validators. Arguments go on to `verify`.
name=mlir-validate
source "$(dirname "$0")/common.bash"
install -e '.[tosa-tools]'
install_mlir_21

verify mlir-validate
verify mlir-validate-21 --backend-option "path=$mlir_21" --tag negative
exit $status
