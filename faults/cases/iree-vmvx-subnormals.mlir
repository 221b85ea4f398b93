// input 0: 1.1754942e-38
// output 0 should be -87.33655, and is -103.97208
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>)}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.log"(%0) : (tensor<f32>) -> (tensor<f32>)
  "func.return"(%1) : (tensor<f32>) -> ()
}) : () -> ()
