// input 0: 3.4028235e+38
// output 0 should be 5.421011e-20, and is 8.131516e-20
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t1"}]}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.rsqrt"(%0) : (tensor<f32>) -> (tensor<f32>)
  "func.return"(%1) : (tensor<f32>) -> ()
}) : () -> ()
