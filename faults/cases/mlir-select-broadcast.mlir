// input 0: [1.]
// input 1: [1.]
"func.func"() <{sym_name = "main", function_type = (tensor<1xf32>, tensor<1xf32>) -> (tensor<2xf32>)}> ({
^bb0(%0: tensor<1xf32>, %1: tensor<1xf32>):
  %2 = "tosa.const"() <{values = dense<[false, false]> : tensor<2xi1>}> : () -> (tensor<2xi1>)
  %3 = "tosa.select"(%2, %0, %1) : (tensor<2xi1>, tensor<1xf32>, tensor<1xf32>) -> (tensor<2xf32>)
  "func.return"(%3) : (tensor<2xf32>) -> ()
}) : () -> ()
