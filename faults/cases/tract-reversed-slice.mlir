// input 0: [1., 2., 3., 4., 5., 6., 7., 8.]
"func.func"() <{sym_name = "main", function_type = (tensor<8xf32>) -> (tensor<4xf32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t8"}]}> ({
^bb0(%0: tensor<8xf32>):
  %1 = "tosa.const_shape"() <{values = dense<[4, 2]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %2 = "tosa.reshape"(%0, %1) : (tensor<8xf32>, !tosa.shape<2>) -> (tensor<4x2xf32>)
  %3 = "tosa.const_shape"() <{values = dense<[0, 0]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %4 = "tosa.const_shape"() <{values = dense<[4, 1]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %5 = "tosa.slice"(%2, %3, %4) : (tensor<4x2xf32>, !tosa.shape<2>, !tosa.shape<2>) -> (tensor<4x1xf32>)
  %6 = "tosa.const_shape"() <{values = dense<[4]> : tensor<1xindex>}> : () -> (!tosa.shape<1>)
  %7 = "tosa.reshape"(%5, %6) : (tensor<4x1xf32>, !tosa.shape<1>) -> (tensor<4xf32>)
  %8 = "tosa.reverse"(%7) <{axis = 0 : i32}> : (tensor<4xf32>) -> (tensor<4xf32>)
  "func.return"(%8) : (tensor<4xf32>) -> ()
}) : () -> ()
