// input 0: [[[[nan]], [[ 2.]]]]
// output 0 should be [[[[nan]]]], and is [[[[2.]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x2x1x1xf32>) -> (tensor<1x1x1x1xf32>)}> ({
^bb0(%0: tensor<1x2x1x1xf32>):
  %1 = "tosa.max_pool2d"(%0) <{kernel = array<i64: 3, 2>, stride = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 1>, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<1x2x1x1xf32>) -> (tensor<1x1x1x1xf32>)
  "func.return"(%1) : (tensor<1x1x1x1xf32>) -> ()
}) : () -> ()
