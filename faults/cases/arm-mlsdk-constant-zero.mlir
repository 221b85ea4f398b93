// output 5 should be [-0.], and is [0.]
"func.func"() <{sym_name = "main", function_type = () -> (tensor<1xi32>, tensor<1xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xf32>, tensor<1xf32>, tensor<1xi8>, tensor<1xi1>)}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<[2]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %1 = "tosa.const"() <{values = dense<"0x00000040"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %2 = "tosa.const"() <{values = dense<[1073741824]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %3 = "tosa.const"() <{values = dense<[5]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %4 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %5 = "tosa.const"() <{values = dense<"0x00000080"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %6 = "tosa.const"() <{values = dense<[1]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %7 = "tosa.const"() <{values = dense<[true]> : tensor<1xi1>}> : () -> (tensor<1xi1>)
  "func.return"(%0, %1, %2, %3, %4, %5, %6, %7) : (tensor<1xi32>, tensor<1xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xf32>, tensor<1xf32>, tensor<1xi8>, tensor<1xi1>) -> ()
}) : () -> ()
