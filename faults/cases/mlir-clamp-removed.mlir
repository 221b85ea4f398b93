// input 0: nan
// output 0 should be -inf, and is nan
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>)}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.clamp"(%0) <{min_val = 0xFF800000 : f32, max_val = 0x7F800000 : f32, nan_mode = "IGNORE"}> : (tensor<f32>) -> (tensor<f32>)
  "func.return"(%1) : (tensor<f32>) -> ()
}) : () -> ()
