// input 0: -865627177755277783
// output 0 should be 865627177755277783, and is 167314985
"func.func"() <{sym_name = "main", function_type = (tensor<i64>) -> (tensor<i64>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t1"}]}> ({
^bb0(%0: tensor<i64>):
  %1 = "tosa.abs"(%0) : (tensor<i64>) -> (tensor<i64>)
  "func.return"(%1) : (tensor<i64>) -> ()
}) : () -> ()
