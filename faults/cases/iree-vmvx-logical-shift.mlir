// input 0: -16
// input 1: 7
// output 0 should be 1, and is -1
"func.func"() <{sym_name = "main", function_type = (tensor<i8>, tensor<i8>) -> (tensor<i8>)}> ({
^bb0(%0: tensor<i8>, %1: tensor<i8>):
  %2 = "tosa.logical_right_shift"(%0, %1) : (tensor<i8>, tensor<i8>) -> (tensor<i8>)
  "func.return"(%2) : (tensor<i8>) -> ()
}) : () -> ()
