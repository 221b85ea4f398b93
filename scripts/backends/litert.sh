#!/usr/bin/env bash
# Installs LiteRT, and runs it on each set of kernels. Arguments go on to `verify`.
name=litert
source "$(dirname "$0")/common.bash"
install -e '.[litert]'

verify litert --valid-only --timeout 10
verify litert-builtin --valid-only --timeout 10 --backend-option kernels=builtin
verify litert-reference --valid-only --timeout 10 --backend-option kernels=reference --sample 10000
exit $status
