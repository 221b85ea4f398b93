// input 0: [[[[1.]], [[2.]], [[3.]], [[4.]], [[5.]], [[6.]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x6x1x1xf8E4M3FN>) -> (tensor<1x3x1x1xf8E4M3FN>)}> ({
^bb0(%0: tensor<1x6x1x1xf8E4M3FN>):
  %1 = "tosa.max_pool2d"(%0) <{kernel = array<i64: 3, 2>, stride = array<i64: 2, 1>, pad = array<i64: 0, 1, 0, 1>, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<1x6x1x1xf8E4M3FN>) -> (tensor<1x3x1x1xf8E4M3FN>)
  "func.return"(%1) : (tensor<1x3x1x1xf8E4M3FN>) -> ()
}) : () -> ()
