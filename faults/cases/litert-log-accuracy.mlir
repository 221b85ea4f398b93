// input 0: 0.93502283
// output 0 should be -0.06718433, and is -0.06718426
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t1"}]}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.log"(%0) : (tensor<f32>) -> (tensor<f32>)
  "func.return"(%1) : (tensor<f32>) -> ()
}) : () -> ()
