// input 0: -37.78
// output 0 should be 0., and is 3.05e-05
"func.func"() <{sym_name = "main", function_type = (tensor<f16>) -> (tensor<f16>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t1"}]}> ({
^bb0(%0: tensor<f16>):
  %1 = "tosa.exp"(%0) : (tensor<f16>) -> (tensor<f16>)
  "func.return"(%1) : (tensor<f16>) -> ()
}) : () -> ()
