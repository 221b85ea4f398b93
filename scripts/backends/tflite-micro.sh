#!/usr/bin/env bash
# Installs TFLite Micro and runs it. Arguments go on to `verify`.
name=tflite-micro
source "$(dirname "$0")/common.bash"
install -e '.[tflite-micro]'

verify tflite-micro --valid-only
exit $status
