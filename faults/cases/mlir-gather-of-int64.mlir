// input 0: [[[1], [2], [3], [4], [5], [6], [7]]]
// input 1: [[6]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x7x1xi64>, tensor<1x1xi32>) -> (tensor<1x1x1xi64>)}> ({
^bb0(%0: tensor<1x7x1xi64>, %1: tensor<1x1xi32>):
  %2 = "tosa.const"() <{values = dense<[1]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %3 = "tosa.row_gather"(%0, %1, %2) : (tensor<1x7x1xi64>, tensor<1x1xi32>, tensor<1xi32>) -> (tensor<1x1x1xi64>)
  "func.return"(%3) : (tensor<1x1x1xi64>) -> ()
}) : () -> ()
