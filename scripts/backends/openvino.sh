#!/usr/bin/env bash
# Installs OpenVINO and runs it. Arguments go on to `verify`.
name=openvino
source "$(dirname "$0")/common.bash"
install -e '.[openvino]'

verify openvino --valid-only
exit $status
