#!/usr/bin/env bash
# Installs IREE and runs it on both targets. Arguments go on to `verify`.
name=iree
source "$(dirname "$0")/common.bash"
install -e '.[iree]'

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
# Graphs outside the samples below, in which IREE or another backend has had a fault.
suspects=(
  {argmax,negate}/between_transposes conv2d/zero_point_i16 exp/of_log avg_pool2d/after_pad
  '*/uneven_padding/*kernel=1x1*' 'cast/true_folded' pad/lowest_padding
)
verify iree-llvm-cpu --tier smoke --tosa-version 1.0
verify iree-llvm-cpu-networks "${networks[@]}" --tosa-version 1.0 --shard 1/24
verify iree-llvm-cpu-suspects "${suspects[@]}" --exclude-tag near-miss
verify iree-llvm-cpu-draft --tier smoke "${draft[@]}"
verify iree-llvm-cpu-dynamic --tag dynamic-shape
verify iree-vmvx --backend-option target=vmvx \
  --tier smoke --tosa-version 1.0 "${vmvx[@]}"
exit $status
