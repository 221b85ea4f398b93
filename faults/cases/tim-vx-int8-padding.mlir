// input 0: [1]
// output 0 should be [1, 1], and is [-127, -128]
"func.func"() <{sym_name = "main", function_type = (tensor<1xi8>) -> (tensor<2xi8>)}> ({
^bb0(%0: tensor<1xi8>):
  %1 = "tosa.const_shape"() <{values = dense<[0, 1]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %2 = "tosa.const"() <{values = dense<[1]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %3 = "tosa.pad"(%0, %1, %2) : (tensor<1xi8>, !tosa.shape<2>, tensor<1xi8>) -> (tensor<2xi8>)
  "func.return"(%3) : (tensor<2xi8>) -> ()
}) : () -> ()
