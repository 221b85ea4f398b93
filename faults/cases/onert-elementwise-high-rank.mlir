// input 0: [[[[[1]]]]]
// input 1: [[[[[1]]]], [[[[2]]]]]
// output 0 should be [[[[[1]]]], [[[[1]]]]], and is [[[[[1]]]], [[[[0]]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x1x1x1xi32>, tensor<2x1x1x1x1xi32>) -> (tensor<2x1x1x1x1xi32>)}> ({
^bb0(%0: tensor<1x1x1x1x1xi32>, %1: tensor<2x1x1x1x1xi32>):
  %2 = "tosa.minimum"(%0, %1) <{nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<1x1x1x1x1xi32>, tensor<2x1x1x1x1xi32>) -> (tensor<2x1x1x1x1xi32>)
  "func.return"(%2) : (tensor<2x1x1x1x1xi32>) -> ()
}) : () -> ()
