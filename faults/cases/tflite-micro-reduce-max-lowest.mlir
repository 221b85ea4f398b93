// output 0 should be [-inf], and is [-3.4028235e+38]
"func.func"() <{sym_name = "main", function_type = () -> (tensor<1xf32>), res_attrs = [{tosa.tensor_name = "t1"}]}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<"0x000080FF"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %1 = "tosa.reduce_max"(%0) <{axis = 0 : i32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<1xf32>) -> (tensor<1xf32>)
  "func.return"(%1) : (tensor<1xf32>) -> ()
}) : () -> ()
