#!/usr/bin/env bash
# Installs onert and runs it. Arguments go on to `verify`.
set -euo pipefail
cd "$(dirname "$0")/../.."
venv=${TOSA_BACKENDS:-.venv-backends}/onert

if [ ! -x "$venv/bin/tosa-conformance" ]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install -e '.[onert]'
fi

# Each graph costs a fork, so the largest groups are left out.
groups=(
  basic high_rank crossed ranks folded special_values special_pairs geometry
  telling_constant telling_scalar between_transposes before_layout as_multiples
  axis_range bad_axis wrong_output negative_padding past_end element_count not_broadcastable
  perms_repeat perms_too_large
)
exec "$venv/bin/tosa-conformance" verify --backend onert \
  --dtype bool --dtype i8 --dtype i32 --dtype f32 "${groups[@]/#/*/}" \
  {max_pool2d,reduce_sum}/types conv2d/dilation_range \
  matmul/forms 'transpose/every_perm/dtype=f32,*' {conv2d,matmul}/operand_shape \
  --expect verifier/backends/onert/known.toml --report output/reports/onert.jsonl "$@"
