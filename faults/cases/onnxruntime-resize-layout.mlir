// input 0: [[[[1., 2.]], [[3., 4.]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x2x1x2xf32>) -> (tensor<1x1x1x1xf32>)}> ({
^bb0(%0: tensor<1x2x1x2xf32>):
  %1 = "tosa.transpose"(%0) <{perms = array<i32: 0, 3, 1, 2>}> : (tensor<1x2x1x2xf32>) -> (tensor<1x2x2x1xf32>)
  %2 = "tosa.const"() <{values = dense<"0x0000803F"> : tensor<1x1x1x1xf32>}> : () -> (tensor<1x1x1x1xf32>)
  %3 = "tosa.add"(%1, %2) : (tensor<1x2x2x1xf32>, tensor<1x1x1x1xf32>) -> (tensor<1x2x2x1xf32>)
  %4 = "tosa.const_shape"() <{values = dense<[2, 4, 2, 4]> : tensor<4xindex>}> : () -> (!tosa.shape<4>)
  %5 = "tosa.const_shape"() <{values = dense<[1, 1]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %6 = "tosa.const_shape"() <{values = dense<[-1, -1]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %7 = "tosa.resize"(%3, %4, %5, %6) <{mode = #tosa.resize_mode<BILINEAR>}> : (tensor<1x2x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> (tensor<1x1x1x1xf32>)
  "func.return"(%7) : (tensor<1x1x1x1xf32>) -> ()
}) : () -> ()
