// input 0: [1.]
// input 1: [1.]
"func.func"() <{sym_name = "main", function_type = (tensor<1xf32>, tensor<1xf32>) -> (tensor<1xf32>), arg_attrs = [{tosa.tensor_name = "t0"}, {tosa.tensor_name = "t2"}], res_attrs = [{tosa.tensor_name = "t3"}]}> ({
^bb0(%0: tensor<1xf32>, %1: tensor<1xf32>):
  %2 = "tosa.const_shape"() <{values = dense<[0, 0]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %3 = "tosa.pad"(%0, %2, %1) : (tensor<1xf32>, !tosa.shape<2>, tensor<1xf32>) -> (tensor<1xf32>)
  "func.return"(%3) : (tensor<1xf32>) -> ()
}) : () -> ()
