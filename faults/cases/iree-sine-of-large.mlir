// input 0: 1.7014117e+38
// output 0 should be -0.96255416, and is -inf
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>)}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.cos"(%0) : (tensor<f32>) -> (tensor<f32>)
  "func.return"(%1) : (tensor<f32>) -> ()
}) : () -> ()
