// output 0 should be [-0.e+00, 1.e-45], and is [0., 0.]
"func.func"() <{sym_name = "main", function_type = () -> (tensor<2xf32>), res_attrs = [{tosa.tensor_name = "t0"}]}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<"0x0000008001000000"> : tensor<2xf32>}> : () -> (tensor<2xf32>)
  "func.return"(%0) : (tensor<2xf32>) -> ()
}) : () -> ()
