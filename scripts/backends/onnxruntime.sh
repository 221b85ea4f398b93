#!/usr/bin/env bash
# Installs ONNX Runtime, and runs it with and without optimisation. Arguments go on to `verify`.
name=onnxruntime
source "$(dirname "$0")/common.bash"
install -e '.[onnxruntime]'

verify onnxruntime --valid-only --expect $known.toml
verify onnxruntime-plain --valid-only --expect $known-plain.toml --backend-option optimisation=off \
  "${networks[@]}" --shard 1/4
exit $status
