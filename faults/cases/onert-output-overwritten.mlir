// input 0: [1.]
// output 0 should be [-1.9749364], and is [0.]
// output 1 should be [0.], and is [0.]
"func.func"() <{sym_name = "main", function_type = (tensor<1xf32>) -> (tensor<1xf32>, tensor<1xf32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t3"}, {tosa.tensor_name = "t4"}]}> ({
^bb0(%0: tensor<1xf32>):
  %1 = "tosa.const"() <{values = dense<"0xB7CAFCBF"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %2 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %3 = "tosa.mul"(%0, %1, %2) : (tensor<1xf32>, tensor<1xf32>, tensor<1xi8>) -> (tensor<1xf32>)
  %4 = "tosa.clamp"(%3) <{min_val = 0x00000000 : f32, max_val = 0x7F7FFFFF : f32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<1xf32>) -> (tensor<1xf32>)
  "func.return"(%3, %4) : (tensor<1xf32>, tensor<1xf32>) -> ()
}) : () -> ()
