// input 0: [[[[1]], [[2]], [[3]], [[4]], [[5]], [[6]]]]
// input 1: [[[[1]]]]
// input 2: [-35]
"func.func"() <{sym_name = "main", function_type = (tensor<1x6x1x1xi16>, tensor<1x1x1x1xi8>, tensor<1xi48>) -> (tensor<1x4x1x1xi48>)}> ({
^bb0(%0: tensor<1x6x1x1xi16>, %1: tensor<1x1x1x1xi8>, %2: tensor<1xi48>):
  %3 = "tosa.const"() <{values = dense<[0]> : tensor<1xi16>}> : () -> (tensor<1xi16>)
  %4 = "tosa.const"() <{values = dense<[5]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %5 = "tosa.conv2d"(%0, %1, %2, %3, %4) <{pad = array<i64: 0, 1, 0, 0>, stride = array<i64: 2, 1>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = i48}> : (tensor<1x6x1x1xi16>, tensor<1x1x1x1xi8>, tensor<1xi48>, tensor<1xi16>, tensor<1xi8>) -> (tensor<1x4x1x1xi48>)
  "func.return"(%5) : (tensor<1x4x1x1xi48>) -> ()
}) : () -> ()
