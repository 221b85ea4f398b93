// input 0: nan
// output 0 should be nan, and is 1.
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>)}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.erf"(%0) : (tensor<f32>) -> (tensor<f32>)
  "func.return"(%1) : (tensor<f32>) -> ()
}) : () -> ()
