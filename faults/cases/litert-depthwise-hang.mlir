// input 0: any values
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x2x8206xf32>) -> (tensor<1x1x1x8206xf32>)}> ({
^bb0(%0: tensor<1x1x2x8206xf32>):
  %1 = "tosa.const"() <{values = dense<1.0> : tensor<1x2x8206x1xf32>}> : () -> (tensor<1x2x8206x1xf32>)
  %2 = "tosa.const"() <{values = dense<1.0> : tensor<8206xf32>}> : () -> (tensor<8206xf32>)
  %3 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %4 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %5 = "tosa.depthwise_conv2d"(%0, %1, %2, %3, %4) <{pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = f32}> : (tensor<1x1x2x8206xf32>, tensor<1x2x8206x1xf32>, tensor<8206xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<1x1x1x8206xf32>)
  "func.return"(%5) : (tensor<1x1x1x8206xf32>) -> ()
}) : () -> ()
