// input 0: 1970881618
// output 0 should be 1970881618, and is 0
// output 1 should be 1970881618, and is 0
"func.func"() <{sym_name = "main", function_type = (tensor<i32>) -> (tensor<i32>, tensor<i32>)}> ({
^bb0(%0: tensor<i32>):
  %1 = "tosa.identity"(%0) : (tensor<i32>) -> (tensor<i32>)
  "func.return"(%0, %1) : (tensor<i32>, tensor<i32>) -> ()
}) : () -> ()
