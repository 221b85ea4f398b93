// input 0: -11.734244
// output 0 should be 8.014546e-06, and is 8.014611e-06
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t1"}]}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.sigmoid"(%0) : (tensor<f32>) -> (tensor<f32>)
  "func.return"(%1) : (tensor<f32>) -> ()
}) : () -> ()
