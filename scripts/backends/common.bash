# What the scripts of this folder share. Each sets `name` to its backend's, and then sources this.
set -euo pipefail
cd "$(dirname "$0")/../.."
backends=$(realpath -m "${TOSA_BACKENDS:-.venv-backends}")
env=$backends/$name
pins=scripts/backends/pins.txt
arguments=("$@")
status=0

# The layers and graphs of edition 2. With --shard, a sample of them that is the same every time.
networks=(--tag={fast-path,lanes,long-axis,network-layer,idiom,near-miss,pair,random-graph})
# It has every pair of operators, and none of the exhaustive tier's large tensors.
networks+=(--tier exhaustive --exclude='*/'{index_lanes,huge_axis,full_size_layer})
networks+=(--exclude='*/past_1_mb/*tensor='{byte,word})

install() {  # arguments for pip
  [[ -x $env/bin/tosa-conformance ]] || { python3 -m venv "$env" && "$env/bin/pip" install -c "$pins" "$@"; }
}

install_mlir_21() {
  mlir_21=$backends/llvm21/bin/mlir-opt
  [[ -x $mlir_21 ]] || micromamba create -y -p "$backends/llvm21" -c conda-forge mlir=21.1.8
}

# The first run writes a baseline, and later ones gate on it.
verify() {  # the name of the report, and arguments for `verify`
  local baseline=output/baselines/$1.toml gate=--write-baseline
  [[ ! -e $baseline ]] || gate=--expect
  "$env/bin/tosa-conformance" verify --backend "$name" --report "output/reports/$1.jsonl" \
    $gate "$baseline" "${@:2}" "${arguments[@]}" || status=$?
}
