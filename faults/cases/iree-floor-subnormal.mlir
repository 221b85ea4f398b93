// input 0: -1.1754942e-38
// output 0 should be -1., and is -1.1754942e-38
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>)}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.floor"(%0) : (tensor<f32>) -> (tensor<f32>)
  "func.return"(%1) : (tensor<f32>) -> ()
}) : () -> ()
