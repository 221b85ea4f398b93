// output 0 should be 1, and is 0
"func.func"() <{sym_name = "main", function_type = () -> (tensor<i32>)}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<[-103, 2]> : tensor<2xi8>}> : () -> (tensor<2xi8>)
  %1 = "tosa.argmax"(%0) <{axis = 0 : i32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<2xi8>) -> (tensor<i32>)
  "func.return"(%1) : (tensor<i32>) -> ()
}) : () -> ()
