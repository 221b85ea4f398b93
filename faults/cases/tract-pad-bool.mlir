// input 0: [False]
"func.func"() <{sym_name = "main", function_type = (tensor<1xi1>) -> (tensor<2xi1>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t3"}]}> ({
^bb0(%0: tensor<1xi1>):
  %1 = "tosa.const_shape"() <{values = dense<[0, 1]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %2 = "tosa.const"() <{values = dense<[true]> : tensor<1xi1>}> : () -> (tensor<1xi1>)
  %3 = "tosa.pad"(%0, %1, %2) : (tensor<1xi1>, !tosa.shape<2>, tensor<1xi1>) -> (tensor<2xi1>)
  "func.return"(%3) : (tensor<2xi1>) -> ()
}) : () -> ()
