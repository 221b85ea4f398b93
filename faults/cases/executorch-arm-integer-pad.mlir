// input 0: [[[-4311]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x1xi16>) -> (tensor<1x1x1xi16>)}> ({
^bb0(%0: tensor<1x1x1xi16>):
  %1 = "tosa.const_shape"() <{values = dense<[0, 0, 0, 0, 0, 0]> : tensor<6xindex>}> : () -> (!tosa.shape<6>)
  %2 = "tosa.const"() <{values = dense<[2]> : tensor<1xi16>}> : () -> (tensor<1xi16>)
  %3 = "tosa.pad"(%0, %1, %2) : (tensor<1x1x1xi16>, !tosa.shape<6>, tensor<1xi16>) -> (tensor<1x1x1xi16>)
  "func.return"(%3) : (tensor<1x1x1xi16>) -> ()
}) : () -> ()
