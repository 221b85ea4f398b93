// output 0 should be -0., and is 0.
"func.func"() <{sym_name = "main", function_type = () -> (tensor<f32>), res_attrs = [{tosa.tensor_name = "t1"}]}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<"0x00000080"> : tensor<f32>}> : () -> (tensor<f32>)
  %1 = "tosa.sin"(%0) : (tensor<f32>) -> (tensor<f32>)
  "func.return"(%1) : (tensor<f32>) -> ()
}) : () -> ()
