// input 0: [[[[47]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x1x1xi8>) -> (tensor<1x1x2x1xi32>)}> ({
^bb0(%0: tensor<1x1x1x1xi8>):
  %1 = "tosa.const"() <{values = dense<[[[[53]]]]> : tensor<1x1x1x1xi8>}> : () -> (tensor<1x1x1x1xi8>)
  %2 = "tosa.const"() <{values = dense<[1]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %3 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %4 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %5 = "tosa.depthwise_conv2d"(%0, %1, %2, %3, %4) <{pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = i32}> : (tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x1x2x1xi32>)
  "func.return"(%5) : (tensor<1x1x2x1xi32>) -> ()
}) : () -> ()
