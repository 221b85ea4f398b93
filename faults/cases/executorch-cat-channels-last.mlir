// input 0: [[[[1.]], [[2.]]]]
// input 1: [[[[ 1.5]], [[-1.5]]]]
// output 0 should be [[[[ 1. ], [ 1.5]], [[ 2. ], [-1.5]]]], and is [[[[ 1. ], [ 2. ]], [[ 1.5], [-1.5]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x2x1x1xf32>, tensor<1x2x1x1xf32>) -> (tensor<1x2x2x1xf32>)}> ({
^bb0(%0: tensor<1x2x1x1xf32>, %1: tensor<1x2x1x1xf32>):
  %2 = "tosa.concat"(%0, %1) <{axis = 2 : i32}> : (tensor<1x2x1x1xf32>, tensor<1x2x1x1xf32>) -> (tensor<1x2x2x1xf32>)
  "func.return"(%2) : (tensor<1x2x2x1xf32>) -> ()
}) : () -> ()
