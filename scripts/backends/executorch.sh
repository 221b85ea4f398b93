#!/usr/bin/env bash
# Installs ExecuTorch and runs both routes in both layouts. Arguments go on to `verify`.
name=executorch
source "$(dirname "$0")/common.bash"
pins=scripts/backends/pins-executorch.txt
install -e '.[executorch]'

# Every case is exported and compiled by itself, so each run takes a selection.
windows=(
  {conv2d,depthwise_conv2d,transpose_conv2d}'/basic/dtype=f32,*'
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
  "${windows[@]}" {conv3d,max_pool2d}'/basic/dtype=f32,*'
  'avg_pool2d/extremes/dtype=f32,*kernel=3_2,pad=1_1_1_1'
  {concat,pad,reshape,reverse,slice,tile,transpose}/basic/dtype={i32,f32},rank=3
  'tile/repeat/dtype=[if]32,*' 'tile/repeat_basic' 'tile/repeat_channels_last/dtype=i32,*'
  {add,mul,maximum,select}'/special_pairs/dtype=[if]32,*'
  {intdiv,bitwise_xor,arithmetic_right_shift}'/special_pairs/dtype=i32,*'
  {abs,negate,exp,sigmoid,clamp,matmul}'/basic/dtype=f32*'
  reduce_{sum,max}'/basic/dtype=[if]32,*' 'reduce_product/basic/dtype=f32,*' reduce_any/basic
  'pad/lanes/dtype=i16,shape=1_2_3_3,*'
)
portable=(
  "${arm[@]}"
  '*/basic/dtype='{bool,i32,f32}'*' '*/special_pairs/dtype='{bool,i32,f32}'*'
  {concat,pad,reverse,slice,tile,transpose}/high_rank/dtype=f32,rank=6
  '*/lines/dtype=f32*' '*/data_set/dtype=f32*' 'tile/repeat/dtype='{bool,i8,bf16}',*'
)

run() {  # route, layout, the rest of the report's name, selection
  verify "executorch-$1-$2$3" --backend-option "route=$1" --backend-option "layout=$2" \
    "${@:4}"
}
run portable contiguous '' "${portable[@]}"
run portable channels-last '' "${channels_last[@]}"
run arm contiguous '' "${arm[@]}"
run arm channels-last '' "${channels_last[@]}"
run arm contiguous -networks "${networks[@]}" --sample 150
run portable contiguous -networks "${networks[@]}" --sample 150
exit $status
