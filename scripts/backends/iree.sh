#!/usr/bin/env bash
# Installs IREE and runs it on both targets. Arguments go to `verify`.
set -euo pipefail
cd "$(dirname "$0")/../.."
env=$(realpath -m "${TOSA_BACKENDS:-.venv-backends}")/iree
known=verifier/backends/iree/known

[[ -x $env/bin/tosa-conformance ]] || { python3 -m venv "$env" && "$env/bin/pip" install -e '.[iree]'; }

verify() {  # target, name of the report, selection
  "$env/bin/tosa-conformance" verify --backend iree --backend-option "target=$1" \
    --expect $known.toml --expect "$known-$1.toml" \
    --report "output/reports/iree-$2.jsonl" "${@:3}"
}
draft=(
  '*/dtype=i64,*' '*_shape/basic/dtype=f32*' '*_adaptive/basic/dtype=f32*' 'dim/basic/dtype=f32*'
  'row_gather/basic/dtype=f32*' 'matmul_t/basic/dtype=f32' 'cast/unsigned_basic'
)
# The targets share their front end, so vmvx gets only a part of the tier.
vmvx=(
  '*/basic/dtype='{i32,f32}'*' '*/special_pairs/dtype='{i8,i16,f32}'*' '*/ignore_nan' '*/lines'
  '*/high_rank' mul/wide_folded cast/ties slice/past_end transpose_conv2d/{basic,zero_point}
  negate/pair 'mul/telling_first/dtype=f16*' resize/{border,offset}_range pad/negative_padding
)
status=0
verify llvm-cpu llvm-cpu --tier smoke --tosa-version 1.0 "$@" || status=$?
verify vmvx vmvx --tier smoke --tosa-version 1.0 "${vmvx[@]}" "$@" || status=$?
verify llvm-cpu llvm-cpu-draft --tier smoke "${draft[@]}" "$@" || status=$?
verify llvm-cpu llvm-cpu-dynamic --tag dynamic-shape "$@" || status=$?
exit $status
