// input 0: [[[[-inf], [-inf]]]]
// output 0 should be [[[[-inf]]]], and is [[[[-3.4028235e+38]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x2x1xf32>) -> (tensor<1x1x1x1xf32>), arg_attrs = [{tosa.tensor_name = "t3"}], res_attrs = [{tosa.tensor_name = "t4"}]}> ({
^bb0(%0: tensor<1x1x2x1xf32>):
  %1 = "tosa.max_pool2d"(%0) <{kernel = array<i64: 2, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 1, 0, 0>, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<1x1x2x1xf32>) -> (tensor<1x1x1x1xf32>)
  "func.return"(%1) : (tensor<1x1x1x1xf32>) -> ()
}) : () -> ()
