// input 0: [[[[[1., 2.]], [[3., 4.]]]], [[[[5., 6.]], [[7., 8.]]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x1x2x1x2xf32>) -> (tensor<4x2x4x2x2xf32>)}> ({
^bb0(%0: tensor<2x1x2x1x2xf32>):
  %1 = "tosa.const_shape"() <{values = dense<[2, 2, 2, 2, 1]> : tensor<5xindex>}> : () -> (!tosa.shape<5>)
  %2 = "tosa.tile"(%0, %1) : (tensor<2x1x2x1x2xf32>, !tosa.shape<5>) -> (tensor<4x2x4x2x2xf32>)
  "func.return"(%2) : (tensor<4x2x4x2x2xf32>) -> ()
}) : () -> ()
