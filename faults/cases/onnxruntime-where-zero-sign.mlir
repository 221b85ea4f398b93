// input 0: -0.
// input 1: 1.
// output 0 should be -0., and is 0.
"func.func"() <{sym_name = "main", function_type = (tensor<f32>, tensor<f32>) -> (tensor<f32>)}> ({
^bb0(%0: tensor<f32>, %1: tensor<f32>):
  %2 = "tosa.const"() <{values = dense<true> : tensor<i1>}> : () -> (tensor<i1>)
  %3 = "tosa.select"(%2, %0, %1) : (tensor<i1>, tensor<f32>, tensor<f32>) -> (tensor<f32>)
  "func.return"(%3) : (tensor<f32>) -> ()
}) : () -> ()
