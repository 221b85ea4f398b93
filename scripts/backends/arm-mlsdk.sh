#!/usr/bin/env bash
# Installs Arm's ML SDK for Vulkan and lavapipe, and runs the smoke tier and some more invalid
# graphs. Arguments go on to `verify`.
set -euo pipefail
cd "$(dirname "$0")/../.."
backends=${TOSA_BACKENDS:-.venv-backends}
venv=$backends/arm-mlsdk

if [ ! -x "$venv/bin/tosa-conformance" ]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install -e . ai-ml-emulation-layer-for-vulkan==0.11.0 \
    ai-ml-sdk-{model-converter,vgf-library,scenario-runner}==0.11.0
fi
if [ ! -e "$backends/lavapipe/lib/libvulkan_lvp.so" ]; then
  micromamba create -y -p "$(cd "$backends" && pwd)/lavapipe" -c conda-forge \
    mesa-lavapipe=26.2.3 libvulkan-loader=1.4.357
fi

invalid=(
  add/operand_count/dtype=i32,edit=extra_input
  cast/types/dtype=i32_i8,edit=unsupported
  const_shape/types/dtype=i32,edit=type_of_output
  pad/negative_padding/dtype=i32,rank=1,edit=before
  'rescale/'{both_unsigned/dtype=i8,double_round_scale16/dtype=i32_i8,scale32_of_i48/dtype=i48_i8}',*'
  'resize/'{numerator,offset,border}'_range/dtype=i8_i32,*y'
  'resize/image_size/dtype=i8_i32,*edit=height'
  resize/nearest_types/dtype=i8,edit=other_mode
  'slice/negative_start/dtype=i32,rank=1,*edit=minus_1'
)

status=0
verify() {
  "$venv/bin/tosa-conformance" verify --backend arm-mlsdk \
    --backend-option "lavapipe=$backends/lavapipe" --tosa-version 1.0 \
    --expect verifier/backends/arm_mlsdk/known.toml --report "output/reports/$1.jsonl" "${@:2}" ||
    status=$?
}
# Cases of int16 or fp8e5m2 alone are left out for time.
verify arm-mlsdk --tier smoke --dtype={bool,i4,i8,i32,i48,f8e4m3,f16,bf16,f32} "$@"
verify arm-mlsdk-invalid "${invalid[@]}" "$@"
exit $status
