// input 0: -2.8703272
// output 0 should be 0.05364004, and is 0.05363998
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t1"}]}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.sigmoid"(%0) : (tensor<f32>) -> (tensor<f32>)
  "func.return"(%1) : (tensor<f32>) -> ()
}) : () -> ()
