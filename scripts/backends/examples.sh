#!/usr/bin/env bash
# Installs tract and TVM, and runs a sample on their example adapters. Arguments go on to `verify`.
name=examples
source "$(dirname "$0")/common.bash"
install -e '.[onnx]' tract apache-tvm

name=examples/tract_backend.py:Tract verify tract --valid-only --sample 5000
name=examples/tvm_backend.py:Tvm verify tvm --valid-only --sample 1000
exit $status
