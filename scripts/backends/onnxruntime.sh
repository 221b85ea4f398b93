#!/usr/bin/env bash
# Installs ONNX Runtime, and runs it with and without optimisation. Arguments go on to `verify`.
name=onnxruntime
source "$(dirname "$0")/common.bash"
install -e '.[onnxruntime]'

verify onnxruntime --valid-only
verify onnxruntime-plain --valid-only --backend-option optimisation=off --sample 10000
exit $status
