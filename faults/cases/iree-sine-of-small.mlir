// input 0: -0.
// output 0 should be -0., and is 0.
"func.func"() <{sym_name = "main", function_type = (tensor<f16>) -> (tensor<f16>)}> ({
^bb0(%0: tensor<f16>):
  %1 = "tosa.sin"(%0) : (tensor<f16>) -> (tensor<f16>)
  "func.return"(%1) : (tensor<f16>) -> ()
}) : () -> ()
