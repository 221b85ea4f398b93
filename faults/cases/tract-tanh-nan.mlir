// input 0: nan
// output 0 should be nan, and is -0.9999994
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t1"}]}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.tanh"(%0) : (tensor<f32>) -> (tensor<f32>)
  "func.return"(%1) : (tensor<f32>) -> ()
}) : () -> ()
