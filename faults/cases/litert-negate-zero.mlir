// input 0: 0.
// output 0 should be -0., and is 0.
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t3"}]}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %2 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %3 = "tosa.negate"(%0, %1, %2) : (tensor<f32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<f32>)
  "func.return"(%3) : (tensor<f32>) -> ()
}) : () -> ()
