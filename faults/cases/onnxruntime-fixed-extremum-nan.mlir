// input 0: nan
// input 1: -0.
// output 0 should be nan, and is -0.
"func.func"() <{sym_name = "main", function_type = (tensor<f32>, tensor<f32>) -> (tensor<f32>)}> ({
^bb0(%0: tensor<f32>, %1: tensor<f32>):
  %2 = "tosa.maximum"(%0, %1) <{nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
  "func.return"(%2) : (tensor<f32>) -> ()
}) : () -> ()
