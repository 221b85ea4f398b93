// input 0: [1.]
// output 0 should be [ 1., -0.], and is [1., 0.]
"func.func"() <{sym_name = "main", function_type = (tensor<1xf32>) -> (tensor<2xf32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t3"}]}> ({
^bb0(%0: tensor<1xf32>):
  %1 = "tosa.const_shape"() <{values = dense<[0, 1]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %2 = "tosa.const"() <{values = dense<"0x00000080"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %3 = "tosa.pad"(%0, %1, %2) : (tensor<1xf32>, !tosa.shape<2>, tensor<1xf32>) -> (tensor<2xf32>)
  "func.return"(%3) : (tensor<2xf32>) -> ()
}) : () -> ()
