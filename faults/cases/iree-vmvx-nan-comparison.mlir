// input 0: nan
// input 1: -0.
// output 0 should be False, and is True
"func.func"() <{sym_name = "main", function_type = (tensor<f32>, tensor<f32>) -> (tensor<i1>)}> ({
^bb0(%0: tensor<f32>, %1: tensor<f32>):
  %2 = "tosa.greater_equal"(%0, %1) : (tensor<f32>, tensor<f32>) -> (tensor<i1>)
  "func.return"(%2) : (tensor<i1>) -> ()
}) : () -> ()
