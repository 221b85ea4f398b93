// input 0: [[[[50]]]]
// input 1: [[[[1]], [[2]]]]
// input 2: [1]
// input 3: [-37]
// input 4: [11]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x1x1xi8>, tensor<1x2x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x1x1x1xi32>)}> ({
^bb0(%0: tensor<1x1x1x1xi8>, %1: tensor<1x2x1x1xi8>, %2: tensor<1xi32>, %3: tensor<1xi8>, %4: tensor<1xi8>):
  %5 = "tosa.transpose_conv2d"(%0, %1, %2, %3, %4) <{out_pad = array<i64: -1, 0, 0, 0>, stride = array<i64: 1, 2>, local_bound = false, acc_type = i32}> : (tensor<1x1x1x1xi8>, tensor<1x2x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x1x1x1xi32>)
  "func.return"(%5) : (tensor<1x1x1x1xi32>) -> ()
}) : () -> ()
