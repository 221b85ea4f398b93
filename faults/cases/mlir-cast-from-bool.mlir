// output 0 should be 1, and is -1
"func.func"() <{sym_name = "main", function_type = () -> (tensor<i32>)}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<true> : tensor<i1>}> : () -> (tensor<i1>)
  %1 = "tosa.cast"(%0) : (tensor<i1>) -> (tensor<i32>)
  "func.return"(%1) : (tensor<i32>) -> ()
}) : () -> ()
