#!/usr/bin/env bash
# Installs ExecuTorch and runs both routes in both layouts. Arguments go on to `verify`.
set -euo pipefail
cd "$(dirname "$0")/../.."
venv=${TOSA_BACKENDS:-.venv-backends}/executorch

if [ ! -x "$venv/bin/tosa-conformance" ]; then
  python3 -m venv "$venv"
  # Later releases of ExecuTorch require a CUDA build of PyTorch.
  "$venv/bin/pip" install torch==2.13.0 executorch==1.4.1 torchao==0.18.0 tosa-tools==2026.5.0 -e .
fi

# Every case is exported and compiled by itself, so each run takes a selection.
windows=(
  {conv2d,depthwise_conv2d,transpose_conv2d}/bias/dtype=f32,bc=1
  {avg,max}_pool2d/many_channels/dtype=f32,c=33
)
channels_last=(
  "${windows[@]}"
  {concat,pad,reshape,slice,tile,transpose}/ranks/dtype=f32,rank=4,form=input
  'reverse/every_axis/dtype=f32,rank=4,*axis=[13]'
  {add,select,abs}/ranks/dtype=f32,rank=4
  reduce_{sum,max}/every_axis/dtype=f32,rank=4,form=input,axis=1
  'tile/repeat/*,step1.rank=4,step1.form=input,*'
)
arm=(
  "${windows[@]}" {conv2d,conv3d,max_pool2d}'/basic/dtype=f32,*'
  'avg_pool2d/extremes/dtype=f32,*kernel=3_2,pad=1_1_1_1'
  {concat,pad,reshape,reverse,slice,tile,transpose}/basic/dtype={i32,f32},rank=3
  'tile/repeat/dtype=[if]32,*' 'tile/repeat_basic' 'tile/repeat_channels_last/dtype=i32,*'
  {add,mul,maximum,greater,select}'/special_pairs/dtype=[if]32,*'
  {intdiv,bitwise_xor,arithmetic_right_shift}'/special_pairs/dtype=i32,*'
  {abs,negate,exp,sigmoid,clamp,matmul}'/basic/dtype=f32*'
  reduce_{sum,max}'/basic/dtype=[if]32,*' 'reduce_product/basic/dtype=f32,*' reduce_any/basic
)
portable=(
  "${arm[@]}"
  '*/basic/dtype='{bool,i32,f32}'*' '*/special_pairs/dtype='{bool,i32,f32}'*'
  {concat,pad,reverse,slice,tile,transpose}/high_rank/dtype=f32,rank=6
  '*/lines/dtype=f32*' '*/data_set/dtype=f32*' 'tile/repeat/dtype='{bool,i8,bf16}',*'
)

known=verifier/backends/executorch/known-portable
status=0
verify() {
  "$venv/bin/tosa-conformance" verify --backend executorch \
    --backend-option "route=$1" --backend-option "layout=$2" \
    --report "output/reports/executorch-$1-$2.jsonl" "${@:3}" || status=$?
}
verify portable contiguous --expect $known-contiguous.toml "${portable[@]}" "$@"
verify portable channels-last --expect $known-channels-last.toml "${channels_last[@]}" "$@"
verify arm contiguous "${arm[@]}" "$@"
verify arm channels-last "${channels_last[@]}" "$@"
exit $status
