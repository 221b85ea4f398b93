#!/usr/bin/env bash
# Installs Vela, and compiles every case inside the Ethos-U55 target. Arguments go on to `verify`.
name=vela
source "$(dirname "$0")/common.bash"
install -e '.[vela]'

verify vela --target ethos-u55
exit $status
