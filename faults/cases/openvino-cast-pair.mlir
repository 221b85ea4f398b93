// input 0: -97559
// output 0 should be -32023, and is -97559
"func.func"() <{sym_name = "main", function_type = (tensor<i32>) -> (tensor<i32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t2"}]}> ({
^bb0(%0: tensor<i32>):
  %1 = "tosa.cast"(%0) : (tensor<i32>) -> (tensor<i16>)
  %2 = "tosa.cast"(%1) : (tensor<i16>) -> (tensor<i32>)
  "func.return"(%2) : (tensor<i32>) -> ()
}) : () -> ()
