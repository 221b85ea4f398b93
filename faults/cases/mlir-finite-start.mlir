// input 0: [ -inf, -3.4028235e+38]
// output 0 should be 1, and is 0
"func.func"() <{sym_name = "main", function_type = (tensor<2xf32>) -> (tensor<i32>)}> ({
^bb0(%0: tensor<2xf32>):
  %1 = "tosa.argmax"(%0) <{axis = 0 : i32, nan_mode = #tosa.nan_mode<IGNORE>}> : (tensor<2xf32>) -> (tensor<i32>)
  "func.return"(%1) : (tensor<i32>) -> ()
}) : () -> ()
