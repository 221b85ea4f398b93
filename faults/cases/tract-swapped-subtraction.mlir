// input 0: [[[[1.]]]]
// output 0 should be [[[[-2.]]]], and is [[[[2.]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x1x1xf32>) -> (tensor<1x1x1x1xf32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t7"}]}> ({
^bb0(%0: tensor<1x1x1x1xf32>):
  %1 = "tosa.const"() <{values = dense<"0x0000803F0000004000004040"> : tensor<1x1x3x1xf32>}> : () -> (tensor<1x1x3x1xf32>)
  %2 = "tosa.const"() <{values = dense<"0x0000803F"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %3 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %4 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %5 = "tosa.conv2d"(%0, %1, %2, %3, %4) <{pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = f32}> : (tensor<1x1x1x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<1x1x1x1xf32>)
  %6 = "tosa.const"() <{values = dense<"0x0000803F"> : tensor<1x1x1x1xf32>}> : () -> (tensor<1x1x1x1xf32>)
  %7 = "tosa.sub"(%6, %5) : (tensor<1x1x1x1xf32>, tensor<1x1x1x1xf32>) -> (tensor<1x1x1x1xf32>)
  "func.return"(%7) : (tensor<1x1x1x1xf32>) -> ()
}) : () -> ()
