#!/usr/bin/env bash
# Installs Arm's ML SDK for Vulkan and lavapipe, and runs a selection. Arguments go on to `verify`.
name=arm-mlsdk
source "$(dirname "$0")/common.bash"
install -e '.[arm-mlsdk]'
[[ -e $backends/lavapipe/lib/libvulkan_lvp.so ]] ||
  micromamba create -y -p "$backends/lavapipe" -c conda-forge \
    mesa-lavapipe=26.2.3 libvulkan-loader=1.4.357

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

arguments+=(--backend-option "lavapipe=$backends/lavapipe" --tosa-version 1.0)
# Cases of int16 or fp8e5m2 alone are left out for time.
verify arm-mlsdk --tier smoke --dtype={bool,i4,i8,i32,i48,f8e4m3,f16,bf16,f32}
verify arm-mlsdk-invalid "${invalid[@]}"
verify arm-mlsdk-networks "${networks[@]}" --shard 1/32
exit $status
