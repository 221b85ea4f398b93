// input 0: [[36]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1xi32>) -> (tensor<1x1xi32>)}> ({
^bb0(%0: tensor<1x1xi32>):
  %1 = "tosa.transpose"(%0) <{perms = array<i32: 1, 0>}> : (tensor<1x1xi32>) -> (tensor<1x1xi32>)
  %2 = "tosa.const"() <{values = dense<[0]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %3 = "tosa.const"() <{values = dense<[0]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %4 = "tosa.negate"(%1, %2, %3) : (tensor<1x1xi32>, tensor<1xi32>, tensor<1xi32>) -> (tensor<1x1xi32>)
  %5 = "tosa.transpose"(%4) <{perms = array<i32: 1, 0>}> : (tensor<1x1xi32>) -> (tensor<1x1xi32>)
  "func.return"(%5) : (tensor<1x1xi32>) -> ()
}) : () -> ()
