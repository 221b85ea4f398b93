"func.func"() <{sym_name = "main", function_type = () -> (tensor<1x1x2x1xi8>), res_attrs = [{tosa.tensor_name = "t3"}]}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<[[[[1], [2], [3]], [[4], [5], [6]], [[7], [8], [9]]]]> : tensor<1x3x3x1xi8>}> : () -> (tensor<1x3x3x1xi8>)
  %1 = "tosa.const"() <{values = dense<[-37]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %2 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %3 = "tosa.avg_pool2d"(%0, %1, %2) <{kernel = array<i64: 3, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, acc_type = i32}> : (tensor<1x3x3x1xi8>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x1x2x1xi8>)
  "func.return"(%3) : (tensor<1x1x2x1xi8>) -> ()
}) : () -> ()
