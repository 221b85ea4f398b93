#!/usr/bin/env bash
# Runs TIM-VX with and without layout inference, and on a second simulated chip. Arguments go on
# to `verify`. Unless TIM_VX_SDK names an SDK, it is taken from VeriSilicon's acuitylite wheel.
name=tim-vx
source "$(dirname "$0")/common.bash"
install -e .
if [ -z "${TIM_VX_SDK:-}" ] && [ ! -d "$env/vsi_sdk" ]; then
  # The wheel is only unpacked: it is for another Python, and requires TensorFlow.
  "$env/bin/pip" download --no-deps --only-binary :all: --python-version 3.10 \
    --platform manylinux2010_x86_64 --dest "$env/wheel" acuitylite==6.42.0
  unzip -qoj "$env"/wheel/*.whl acuitylib/vsi_sdk.tar.gz -d "$env/wheel"
  "$env/bin/python" -m tarfile --extract "$env/wheel/vsi_sdk.tar.gz" "$env"
  rm -r "$env/wheel"
fi
export TIM_VX_SDK=${TIM_VX_SDK:-$env/vsi_sdk}

# A crash restarts the simulator, which takes seconds, so each known one is met once.
cases=(
  {concat,pad,reshape,reverse,slice,tile,transpose}/basic
  {pad,reshape,reverse,slice,tile,transpose}/high_rank concat/high_rank/dtype=f32,rank=5
  tile/{multiples,repeat_channels_last}/dtype=f32,'*'
  {reshape,tile,transpose}/folded/dtype=f32,'*' concat/folded/dtype=f32,'*'
  {reverse,tile}/special_values/dtype=f32,'*'form=input'*' pad/pad_value
  {reduce_sum,max_pool2d,avg_pool2d}/basic add/crossed reduce_sum/high_rank
  add/special_pairs reduce_sum/special_values
  {max,avg}_pool2d/{before_layout,between_transposes}/dtype=f32,'*'
  max_pool2d/{before_layout,between_transposes}/dtype=i8,'*'
  transpose/{special_cased,pair,layouts}
  slice/past_end/dtype=f32,'*' tile/wrong_output/dtype=f32,'*' reshape/element_count/dtype=f32,'*'
)

verify tim-vx "${cases[@]}"
verify tim-vx-networks "${networks[@]}" --dtype={i8,f16,f32} --shard 1/4
verify tim-vx-no-inference --backend-option layout_inference=off \
  "${cases[@]}"
verify tim-vx-vip2 --backend-option target=GCNANOULTRA31_VIP2_PID0X15 \
  'transpose/every_perm_high/*rank=5,*' concat/basic
exit $status
