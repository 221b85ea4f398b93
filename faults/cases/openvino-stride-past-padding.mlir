// input 0: [[[[1], [2], [3]], [[4], [5], [6]], [[7], [8], [9]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x3x3x1xi8>) -> (tensor<1x2x2x2xi32>), arg_attrs = [{tosa.tensor_name = "t3"}], res_attrs = [{tosa.tensor_name = "t8"}]}> ({
^bb0(%0: tensor<1x3x3x1xi8>):
  %1 = "tosa.const"() <{values = dense<[[[[60]]], [[[83]]]]> : tensor<2x1x1x1xi8>}> : () -> (tensor<2x1x1x1xi8>)
  %2 = "tosa.const"() <{values = dense<[-2672]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %3 = "tosa.const"() <{values = dense<[-40]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %4 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %5 = "tosa.conv2d"(%0, %1, %2, %3, %4) <{pad = array<i64: 0, 2, 0, 2>, stride = array<i64: 4, 4>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = i32}> : (tensor<1x3x3x1xi8>, tensor<2x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x2x2x2xi32>)
  "func.return"(%5) : (tensor<1x2x2x2xi32>) -> ()
}) : () -> ()
