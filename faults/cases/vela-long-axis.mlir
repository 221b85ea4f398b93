// input 0: [[-87], [ 79]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x1xi8>) -> (tensor<2x32771xi8>)}> ({
^bb0(%0: tensor<2x1xi8>):
  %1 = "tosa.const_shape"() <{values = dense<[1, 32771]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %2 = "tosa.tile"(%0, %1) : (tensor<2x1xi8>, !tosa.shape<2>) -> (tensor<2x32771xi8>)
  "func.return"(%2) : (tensor<2x32771xi8>) -> ()
}) : () -> ()
