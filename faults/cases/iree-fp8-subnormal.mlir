// input 0: -0.01464844
// output 0 should be -0.015625, and is -0.
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f8E4M3FN>)}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.cast"(%0) : (tensor<f32>) -> (tensor<f8E4M3FN>)
  "func.return"(%1) : (tensor<f8E4M3FN>) -> ()
}) : () -> ()
