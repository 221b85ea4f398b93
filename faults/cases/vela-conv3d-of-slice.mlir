// input 0: [[[[[1]]], [[[2]]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x2x1x1x1xi8>) -> (tensor<1x2x1x1x1xi32>)}> ({
^bb0(%0: tensor<1x2x1x1x1xi8>):
  %1 = "tosa.const_shape"() <{values = dense<[0, 0, 0, 0, 0]> : tensor<5xindex>}> : () -> (!tosa.shape<5>)
  %2 = "tosa.const_shape"() <{values = dense<[1, 2, 1, 1, 1]> : tensor<5xindex>}> : () -> (!tosa.shape<5>)
  %3 = "tosa.slice"(%0, %1, %2) : (tensor<1x2x1x1x1xi8>, !tosa.shape<5>, !tosa.shape<5>) -> (tensor<1x2x1x1x1xi8>)
  %4 = "tosa.const"() <{values = dense<[[[[[1], [2], [3]]]]]> : tensor<1x1x1x3x1xi8>}> : () -> (tensor<1x1x1x3x1xi8>)
  %5 = "tosa.const"() <{values = dense<[27427]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %6 = "tosa.const"() <{values = dense<[68]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %7 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %8 = "tosa.conv3d"(%3, %4, %5, %6, %7) <{pad = array<i64: 0, 0, 0, 0, 1, 1>, stride = array<i64: 1, 1, 1>, dilation = array<i64: 1, 1, 1>, local_bound = false, acc_type = i32}> : (tensor<1x2x1x1x1xi8>, tensor<1x1x1x3x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x2x1x1x1xi32>)
  "func.return"(%8) : (tensor<1x2x1x1x1xi32>) -> ()
}) : () -> ()
