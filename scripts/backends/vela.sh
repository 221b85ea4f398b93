#!/usr/bin/env bash
# Installs Vela, and compiles every case inside the Ethos-U55 target. Arguments go on to `verify`.
set -euo pipefail
cd "$(dirname "$0")/../.."
env=${TOSA_BACKENDS:-.venv-backends}/vela

[[ -x $env/bin/tosa-conformance ]] || { python3 -m venv "$env" && "$env/bin/pip" install -e '.[vela]'; }

"$env/bin/tosa-conformance" verify --backend vela --target ethos-u55 \
  --expect verifier/backends/vela/known.toml --report output/reports/vela.jsonl "$@"
