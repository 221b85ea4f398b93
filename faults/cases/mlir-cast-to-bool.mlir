// output 0 should be True, and is False
"func.func"() <{sym_name = "main", function_type = () -> (tensor<i1>)}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<2> : tensor<i32>}> : () -> (tensor<i32>)
  %1 = "tosa.cast"(%0) : (tensor<i32>) -> (tensor<i1>)
  "func.return"(%1) : (tensor<i1>) -> ()
}) : () -> ()
