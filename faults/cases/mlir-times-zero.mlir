// output 0 should be nan, and is 0.
"func.func"() <{sym_name = "main", function_type = () -> (tensor<f32>)}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<"0x0000807F"> : tensor<f32>}> : () -> (tensor<f32>)
  %1 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<f32>}> : () -> (tensor<f32>)
  %2 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %3 = "tosa.mul"(%0, %1, %2) : (tensor<f32>, tensor<f32>, tensor<1xi8>) -> (tensor<f32>)
  "func.return"(%3) : (tensor<f32>) -> ()
}) : () -> ()
