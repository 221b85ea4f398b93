// input 0: [-0.]
// output 0 should be [-0.], and is [0.]
"func.func"() <{sym_name = "main", function_type = (tensor<1xf32>) -> (tensor<1xf32>)}> ({
^bb0(%0: tensor<1xf32>):
  %1 = "tosa.const_shape"() <{values = dense<[1]> : tensor<1xindex>}> : () -> (!tosa.shape<1>)
  %2 = "tosa.tile"(%0, %1) : (tensor<1xf32>, !tosa.shape<1>) -> (tensor<1xf32>)
  "func.return"(%2) : (tensor<1xf32>) -> ()
}) : () -> ()
