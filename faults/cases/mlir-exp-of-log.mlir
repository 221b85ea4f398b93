// input 0: -0.46589616
// output 0 should be nan, and is -0.46589616
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>)}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.log"(%0) : (tensor<f32>) -> (tensor<f32>)
  %2 = "tosa.exp"(%1) : (tensor<f32>) -> (tensor<f32>)
  "func.return"(%2) : (tensor<f32>) -> ()
}) : () -> ()
