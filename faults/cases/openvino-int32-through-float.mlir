// input 0: [1178761558]
// output 0 should be [1178761558], and is [1178761600]
"func.func"() <{sym_name = "main", function_type = (tensor<1xi32>) -> (tensor<1xi32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t1"}]}> ({
^bb0(%0: tensor<1xi32>):
  %1 = "tosa.reduce_max"(%0) <{axis = 0 : i32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<1xi32>) -> (tensor<1xi32>)
  "func.return"(%1) : (tensor<1xi32>) -> ()
}) : () -> ()
