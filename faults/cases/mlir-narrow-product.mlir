// output 0 should be 16129, and is 1
"func.func"() <{sym_name = "main", function_type = () -> (tensor<i32>)}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<127> : tensor<i8>}> : () -> (tensor<i8>)
  %1 = "tosa.const"() <{values = dense<127> : tensor<i8>}> : () -> (tensor<i8>)
  %2 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %3 = "tosa.mul"(%0, %1, %2) : (tensor<i8>, tensor<i8>, tensor<1xi8>) -> (tensor<i32>)
  "func.return"(%3) : (tensor<i32>) -> ()
}) : () -> ()
