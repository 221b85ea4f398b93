// input 0: [[ 1., 2., 3., 4., 5.], [ 6., 7., 8., 9., 10.]]
// output 0 should be [[1., 2., 3., 4.], [1., 2., 3., 4.]], and is [[1., 2., 3., 4.], [0., 0., 0., 0.]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x5xf32>) -> (tensor<2x4xf32>)}> ({
^bb0(%0: tensor<2x5xf32>):
  %1 = "tosa.const_shape"() <{values = dense<[0, 0]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %2 = "tosa.const_shape"() <{values = dense<[1, 4]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %3 = "tosa.slice"(%0, %1, %2) : (tensor<2x5xf32>, !tosa.shape<2>, !tosa.shape<2>) -> (tensor<1x4xf32>)
  %4 = "tosa.const_shape"() <{values = dense<[0, 0]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %5 = "tosa.const_shape"() <{values = dense<[1, 4]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %6 = "tosa.slice"(%0, %4, %5) : (tensor<2x5xf32>, !tosa.shape<2>, !tosa.shape<2>) -> (tensor<1x4xf32>)
  %7 = "tosa.concat"(%6, %3) <{axis = 0 : i32}> : (tensor<1x4xf32>, tensor<1x4xf32>) -> (tensor<2x4xf32>)
  "func.return"(%7) : (tensor<2x4xf32>) -> ()
}) : () -> ()
