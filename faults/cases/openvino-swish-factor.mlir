// input 0: [1.]
"func.func"() <{sym_name = "main", function_type = (tensor<1xf32>) -> (tensor<2xf32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t6"}]}> ({
^bb0(%0: tensor<1xf32>):
  %1 = "tosa.const"() <{values = dense<"0x23DBD93F23DBD93F"> : tensor<2xf32>}> : () -> (tensor<2xf32>)
  %2 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %3 = "tosa.mul"(%0, %1, %2) : (tensor<1xf32>, tensor<2xf32>, tensor<1xi8>) -> (tensor<2xf32>)
  %4 = "tosa.sigmoid"(%3) : (tensor<2xf32>) -> (tensor<2xf32>)
  %5 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %6 = "tosa.mul"(%0, %4, %5) : (tensor<1xf32>, tensor<2xf32>, tensor<1xi8>) -> (tensor<2xf32>)
  "func.return"(%6) : (tensor<2xf32>) -> ()
}) : () -> ()
