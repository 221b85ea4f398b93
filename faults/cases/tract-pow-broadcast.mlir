// input 0: [1.]
"func.func"() <{sym_name = "main", function_type = (tensor<1xf32>) -> (tensor<2xf32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t2"}]}> ({
^bb0(%0: tensor<1xf32>):
  %1 = "tosa.const"() <{values = dense<"0x0000000000000000"> : tensor<2xf32>}> : () -> (tensor<2xf32>)
  %2 = "tosa.pow"(%0, %1) : (tensor<1xf32>, tensor<2xf32>) -> (tensor<2xf32>)
  "func.return"(%2) : (tensor<2xf32>) -> ()
}) : () -> ()
