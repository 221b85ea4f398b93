// input 0: [[[[[1.], [2.]]], [[[3.], [4.]]]]]
// output 0 should be [[[[[1.]]], [[[3.]]]]], and is [[[[[1.]]], [[[2.]]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x2x1x2x1xf32>) -> (tensor<1x2x1x1x1xf32>)}> ({
^bb0(%0: tensor<1x2x1x2x1xf32>):
  %1 = "tosa.const_shape"() <{values = dense<[0, 0, 0, 0, 0]> : tensor<5xindex>}> : () -> (!tosa.shape<5>)
  %2 = "tosa.const_shape"() <{values = dense<[1, 2, 1, 1, 1]> : tensor<5xindex>}> : () -> (!tosa.shape<5>)
  %3 = "tosa.slice"(%0, %1, %2) : (tensor<1x2x1x2x1xf32>, !tosa.shape<5>, !tosa.shape<5>) -> (tensor<1x2x1x1x1xf32>)
  "func.return"(%3) : (tensor<1x2x1x1x1xf32>) -> ()
}) : () -> ()
