// input 0: [[[[1., 2.], [3., 4.]]], [[[5., 6.], [7., 8.]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x1x2x2xf32>) -> (tensor<2x1x2xf32>)}> ({
^bb0(%0: tensor<2x1x2x2xf32>):
  %1 = "tosa.const_shape"() <{values = dense<[0, 0, 0, 0]> : tensor<4xindex>}> : () -> (!tosa.shape<4>)
  %2 = "tosa.const_shape"() <{values = dense<[2, 1, 2, 1]> : tensor<4xindex>}> : () -> (!tosa.shape<4>)
  %3 = "tosa.slice"(%0, %1, %2) : (tensor<2x1x2x2xf32>, !tosa.shape<4>, !tosa.shape<4>) -> (tensor<2x1x2x1xf32>)
  %4 = "tosa.const_shape"() <{values = dense<[2, 1, 2]> : tensor<3xindex>}> : () -> (!tosa.shape<3>)
  %5 = "tosa.reshape"(%3, %4) : (tensor<2x1x2x1xf32>, !tosa.shape<3>) -> (tensor<2x1x2xf32>)
  %6 = "tosa.reverse"(%5) <{axis = 2 : i32}> : (tensor<2x1x2xf32>) -> (tensor<2x1x2xf32>)
  "func.return"(%6) : (tensor<2x1x2xf32>) -> ()
}) : () -> ()
