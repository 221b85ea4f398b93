// input 0: [[[[-55.]], [[ 52.]]]]
// output 0 should be [[[[-0.5]]]], and is [[[[-1.5]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x2x1x1xf32>) -> (tensor<1x1x1x1xf32>)}> ({
^bb0(%0: tensor<1x2x1x1xf32>):
  %1 = "tosa.const_shape"() <{values = dense<[0, 0, 1, 0, 0, 1, 0, 0]> : tensor<8xindex>}> : () -> (!tosa.shape<8>)
  %2 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %3 = "tosa.pad"(%0, %1, %2) : (tensor<1x2x1x1xf32>, !tosa.shape<8>, tensor<1xf32>) -> (tensor<1x3x2x1xf32>)
  %4 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %5 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %6 = "tosa.avg_pool2d"(%3, %4, %5) <{kernel = array<i64: 3, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, acc_type = f32}> : (tensor<1x3x2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<1x1x1x1xf32>)
  "func.return"(%6) : (tensor<1x1x1x1xf32>) -> ()
}) : () -> ()
