// output 0 should be inf, and is 3.4028235e+38
"func.func"() <{sym_name = "main", function_type = () -> (tensor<f32>), res_attrs = [{tosa.tensor_name = "t2"}]}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<"0x0000803F"> : tensor<f32>}> : () -> (tensor<f32>)
  %1 = "tosa.const"() <{values = dense<"0x0000807F"> : tensor<f32>}> : () -> (tensor<f32>)
  %2 = "tosa.add"(%0, %1) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
  "func.return"(%2) : (tensor<f32>) -> ()
}) : () -> ()
