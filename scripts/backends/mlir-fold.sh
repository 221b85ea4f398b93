#!/usr/bin/env bash
# Installs MLIR 21 and IREE's newer MLIR, and runs their rewrites. Arguments go on to `verify`.
name=mlir-fold
source "$(dirname "$0")/common.bash"
install -e '.[iree]'
install_mlir_21

on_21=(--valid-only --backend-option "path=$mlir_21")
verify mlir-fold "${on_21[@]}"
# This pass moves transposes through a graph, and has a fold of its own.
verify mlir-fold-transposes "${on_21[@]}" --backend-option passes=tosa-reduce-transposes \
  '*transpose/*' '*/*transpose*' --exclude 'transpose_conv2d/*'
# IREE's tool has only this one of the passes.
verify mlir-fold-24 --valid-only --backend-option "path=$env/bin/iree-opt" \
  --backend-option passes=canonicalize
exit $status
