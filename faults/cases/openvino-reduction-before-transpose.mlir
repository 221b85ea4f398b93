// input 0: [[[1]], [[2]]]
// output 0 should be [[[ 0, -1]]], and is [[[0, 1]]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x1x1xi32>) -> (tensor<1x1x2xi32>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t4"}]}> ({
^bb0(%0: tensor<2x1x1xi32>):
  %1 = "tosa.reduce_max"(%0) <{axis = 1 : i32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<2x1x1xi32>) -> (tensor<2x1x1xi32>)
  %2 = "tosa.transpose"(%1) <{perms = array<i32: 1, 2, 0>}> : (tensor<2x1x1xi32>) -> (tensor<1x1x2xi32>)
  %3 = "tosa.const"() <{values = dense<[[[1]]]> : tensor<1x1x1xi32>}> : () -> (tensor<1x1x1xi32>)
  %4 = "tosa.sub"(%3, %2) : (tensor<1x1x1xi32>, tensor<1x1x2xi32>) -> (tensor<1x1x2xi32>)
  "func.return"(%4) : (tensor<1x1x2xi32>) -> ()
}) : () -> ()
