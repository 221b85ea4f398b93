// input 0: [1]
// input 1: [0]
"func.func"() <{sym_name = "main", function_type = (tensor<1xi16>, tensor<1xi8>) -> (tensor<1xi32>)}> ({
^bb0(%0: tensor<1xi16>, %1: tensor<1xi8>):
  %2 = "tosa.const"() <{values = dense<[1]> : tensor<1xi16>}> : () -> (tensor<1xi16>)
  %3 = "tosa.transpose"(%2) <{perms = array<i32: 0>}> : (tensor<1xi16>) -> (tensor<1xi16>)
  %4 = "tosa.transpose"(%3) <{perms = array<i32: 0>}> : (tensor<1xi16>) -> (tensor<1xi16>)
  %5 = "tosa.mul"(%4, %0, %1) : (tensor<1xi16>, tensor<1xi16>, tensor<1xi8>) -> (tensor<1xi32>)
  "func.return"(%5) : (tensor<1xi32>) -> ()
}) : () -> ()
