// output 0 should be [742211630687337592], and is [742211630687337600]
"func.func"() <{sym_name = "main", function_type = () -> (tensor<1xi64>)}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<[742211630687337592]> : tensor<1xi64>}> : () -> (tensor<1xi64>)
  %1 = "tosa.reduce_sum"(%0) <{axis = 0 : i32}> : (tensor<1xi64>) -> (tensor<1xi64>)
  "func.return"(%1) : (tensor<1xi64>) -> ()
}) : () -> ()
