// output 0 should be inf, and is 65504.
"func.func"() <{sym_name = "main", function_type = () -> (tensor<f16>), res_attrs = [{tosa.tensor_name = "t1"}]}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<2147483647> : tensor<i32>}> : () -> (tensor<i32>)
  %1 = "tosa.cast"(%0) : (tensor<i32>) -> (tensor<f16>)
  "func.return"(%1) : (tensor<f16>) -> ()
}) : () -> ()
