// input 0: [-inf, -inf]
// output 0 should be [-inf], and is [-3.4028235e+38]
"func.func"() <{sym_name = "main", function_type = (tensor<2xf32>) -> (tensor<1xf32>)}> ({
^bb0(%0: tensor<2xf32>):
  %1 = "tosa.reduce_max"(%0) <{axis = 0 : i32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<2xf32>) -> (tensor<1xf32>)
  "func.return"(%1) : (tensor<1xf32>) -> ()
}) : () -> ()
