// input 0: any values
"func.func"() <{sym_name = "main", function_type = (tensor<1x2x4x16xi8>) -> (tensor<1x2x4x17xi32>)}> ({
^bb0(%0: tensor<1x2x4x16xi8>):
  %1 = "tosa.const"() <{values = dense<1> : tensor<17x3x3x16xi4>}> : () -> (tensor<17x3x3x16xi4>)
  %2 = "tosa.const"() <{values = dense<[2226]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %3 = "tosa.const"() <{values = dense<[-19]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %4 = "tosa.const"() <{values = dense<[0]> : tensor<1xi4>}> : () -> (tensor<1xi4>)
  %5 = "tosa.conv2d"(%0, %1, %2, %3, %4) <{pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = i32}> : (tensor<1x2x4x16xi8>, tensor<17x3x3x16xi4>, tensor<1xi32>, tensor<1xi8>, tensor<1xi4>) -> (tensor<1x2x4x17xi32>)
  "func.return"(%5) : (tensor<1x2x4x17xi32>) -> ()
}) : () -> ()
