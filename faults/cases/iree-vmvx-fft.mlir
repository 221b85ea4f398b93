// input 0: [[[1.], [2.]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x2x1xf32>) -> (tensor<1x2x1xf32>)}> ({
^bb0(%0: tensor<1x2x1xf32>):
  %1, %2 = "tosa.rfft2d"(%0) <{local_bound = true}> : (tensor<1x2x1xf32>) -> (tensor<1x2x1xf32>, tensor<1x2x1xf32>)
  "func.return"(%1) : (tensor<1x2x1xf32>) -> ()
}) : () -> ()
