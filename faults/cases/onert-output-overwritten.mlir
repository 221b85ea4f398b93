// input 0: [[[[1.]]]]
// output 1 should be [[[[1.]]]], and is [[[[2.]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x1x1xf32>) -> (tensor<1x1x2x1xf32>, tensor<1x1x1x1xf32>)}> ({
^bb0(%0: tensor<1x1x1x1xf32>):
  %1 = "tosa.const"() <{values = dense<"0x0000803F"> : tensor<1x1x1x1xf32>}> : () -> (tensor<1x1x1x1xf32>)
  %2 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %3 = "tosa.mul"(%0, %1, %2) : (tensor<1x1x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> (tensor<1x1x1x1xf32>)
  %4 = "tosa.const"() <{values = dense<"0x0000803F"> : tensor<1x1x1x1xf32>}> : () -> (tensor<1x1x1x1xf32>)
  %5 = "tosa.const"() <{values = dense<"0x0000803F"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %6 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %7 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %8 = "tosa.depthwise_conv2d"(%3, %4, %5, %6, %7) <{pad = array<i64: 0, 0, 0, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = f32}> : (tensor<1x1x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<1x1x2x1xf32>)
  "func.return"(%8, %3) : (tensor<1x1x2x1xf32>, tensor<1x1x1x1xf32>) -> ()
}) : () -> ()
