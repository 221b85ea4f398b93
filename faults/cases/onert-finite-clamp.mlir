// input 0: [3.4028235e+38, 0.0000000e+00]
// output 0 should be [inf, 0.], and is [3.4028235e+38, 0.0000000e+00]
"func.func"() <{sym_name = "main", function_type = (tensor<2xf32>) -> (tensor<2xf32>)}> ({
^bb0(%0: tensor<2xf32>):
  %1 = "tosa.const"() <{values = dense<"0x00000040"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %2 = "tosa.pow"(%0, %1) : (tensor<2xf32>, tensor<1xf32>) -> (tensor<2xf32>)
  "func.return"(%2) : (tensor<2xf32>) -> ()
}) : () -> ()
