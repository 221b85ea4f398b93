#!/usr/bin/env bash
# Runs TIM-VX with and without layout inference, and on a second simulated chip. Arguments go on
# to `verify`. Unless TIM_VX_SDK names an SDK, it is taken from VeriSilicon's acuitylite wheel.
set -euo pipefail
cd "$(dirname "$0")/../.."
venv=${TOSA_BACKENDS:-.venv-backends}/tim-vx

if [ ! -x "$venv/bin/tosa-conformance" ]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install -e .
fi
if [ -z "${TIM_VX_SDK:-}" ] && [ ! -d "$venv/vsi_sdk" ]; then
  # The wheel is only unpacked: it is for another Python, and requires TensorFlow.
  "$venv/bin/pip" download --no-deps --only-binary :all: --python-version 3.10 \
    --platform manylinux2010_x86_64 --dest "$venv/wheel" acuitylite==6.42.0
  unzip -qoj "$venv"/wheel/*.whl acuitylib/vsi_sdk.tar.gz -d "$venv/wheel"
  "$venv/bin/python" -m tarfile --extract "$venv/wheel/vsi_sdk.tar.gz" "$venv"
  rm -r "$venv/wheel"
fi
export TIM_VX_SDK=${TIM_VX_SDK:-$venv/vsi_sdk}

# A crash restarts the simulator, which takes seconds, so each known one is met once.
cases=(
  {concat,pad,reshape,reverse,slice,tile,transpose}/basic
  {pad,reshape,reverse,slice,tile,transpose}/high_rank concat/high_rank/dtype=f32,rank=5
  tile/{multiples,repeat_channels_last}/dtype=f32,'*'
  {reshape,tile,transpose}/folded/dtype=f32,'*' concat/folded/dtype=f32,'*'
  {reverse,tile}/special_values/dtype=f32,'*'form=input'*' pad/pad_value
  {add,reduce_sum,max_pool2d,avg_pool2d}/basic add/crossed reduce_sum/high_rank
  add/special_pairs reduce_sum/special_values
  {max,avg}_pool2d/{before_layout,between_transposes}/dtype=f32,'*'
  max_pool2d/{before_layout,between_transposes}/dtype=i8,'*'
  transpose/{special_cased,pair,layouts}
  slice/past_end/dtype=f32,'*' tile/wrong_output/dtype=f32,'*' reshape/element_count/dtype=f32,'*'
)

known=verifier/backends/tim_vx/known
status=0
verify() {
  "$venv/bin/tosa-conformance" verify --backend tim-vx \
    --report "output/reports/$1.jsonl" "${@:2}" || status=$?
}
verify tim-vx --expect $known.toml --expect $known-inference.toml "${cases[@]}" "$@"
verify tim-vx-no-inference --backend-option layout_inference=off \
  --expect $known.toml "${cases[@]}" "$@"
verify tim-vx-vip2 --backend-option target=GCNANOULTRA31_VIP2_PID0X15 \
  --expect $known-vip2.toml 'transpose/every_perm_high/*rank=5,*' concat/basic "$@"
exit $status
