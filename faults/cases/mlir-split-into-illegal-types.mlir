// input 0: [[[[10]]]]
// input 1: [[[[-3]], [[-6]]]]
// input 2: [53]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x1x1xi8>, tensor<1x2x1x1xi4>, tensor<1xi32>) -> (tensor<1x1x1x1xi32>)}> ({
^bb0(%0: tensor<1x1x1x1xi8>, %1: tensor<1x2x1x1xi4>, %2: tensor<1xi32>):
  %3 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %4 = "tosa.const"() <{values = dense<[0]> : tensor<1xi4>}> : () -> (tensor<1xi4>)
  %5 = "tosa.transpose_conv2d"(%0, %1, %2, %3, %4) <{out_pad = array<i64: -1, 0, 0, 0>, stride = array<i64: 1, 1>, local_bound = false, acc_type = i32}> : (tensor<1x1x1x1xi8>, tensor<1x2x1x1xi4>, tensor<1xi32>, tensor<1xi8>, tensor<1xi4>) -> (tensor<1x1x1x1xi32>)
  "func.return"(%5) : (tensor<1x1x1x1xi32>) -> ()
}) : () -> ()
