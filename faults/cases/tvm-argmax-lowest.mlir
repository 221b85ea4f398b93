// input 0: [-128]
// output 0 should be 0, and is -1
"func.func"() <{sym_name = "main", function_type = (tensor<1xi8>) -> (tensor<i32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t1"}]}> ({
^bb0(%0: tensor<1xi8>):
  %1 = "tosa.argmax"(%0) <{axis = 0 : i32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<1xi8>) -> (tensor<i32>)
  "func.return"(%1) : (tensor<i32>) -> ()
}) : () -> ()
