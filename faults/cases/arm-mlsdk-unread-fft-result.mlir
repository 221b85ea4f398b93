// input 0: [[[1.]]]
// input 1: [[[1.]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> (tensor<1x1x1xf32>)}> ({
^bb0(%0: tensor<1x1x1xf32>, %1: tensor<1x1x1xf32>):
  %2, %3 = "tosa.fft2d"(%0, %1) <{inverse = true, local_bound = false}> : (tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> (tensor<1x1x1xf32>, tensor<1x1x1xf32>)
  "func.return"(%2) : (tensor<1x1x1xf32>) -> ()
}) : () -> ()
