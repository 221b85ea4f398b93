"func.func"() <{sym_name = "main", function_type = () -> (tensor<2x5x3xf32>)}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<"0xE737E0338060D7C8B4C5B0FBF4944EAA0000008000000000"> : tensor<2x1x3xf32>}> : () -> (tensor<2x1x3xf32>)
  %1 = "tosa.const"() <{values = dense<"0x68B243ED77975BC1E9E8CAEF0000807F03000080000000006CE86A8E8E23DC12DFF535C652FF4E734AC01F27C9495673000080FFFFFF7FFF3E14A7B8E4B1E4AF087E3332AEF6EB07B0126CD1EF8F7B79E5767D2201000000EF4C02403F6B86BE"> : tensor<2x4x3xf32>}> : () -> (tensor<2x4x3xf32>)
  %2 = "tosa.concat"(%0, %1) <{axis = 1 : i32}> : (tensor<2x1x3xf32>, tensor<2x4x3xf32>) -> (tensor<2x5x3xf32>)
  "func.return"(%2) : (tensor<2x5x3xf32>) -> ()
}) : () -> ()
