// input 0: 1.
// input 1: nan
// output 0 should be False, and is True
"func.func"() <{sym_name = "main", function_type = (tensor<f32>, tensor<f32>) -> (tensor<i1>), arg_attrs = [{tosa.tensor_name = "t0"}, {tosa.tensor_name = "t1"}], res_attrs = [{tosa.tensor_name = "t2"}]}> ({
^bb0(%0: tensor<f32>, %1: tensor<f32>):
  %2 = "tosa.greater"(%0, %1) : (tensor<f32>, tensor<f32>) -> (tensor<i1>)
  "func.return"(%2) : (tensor<i1>) -> ()
}) : () -> ()
