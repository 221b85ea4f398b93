// input 0: [[[ 1, 7], [ -7, 5]], [[ -5, -3], [-11, -1]]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x2x2xi8>) -> (tensor<2x2xi32>)}> ({
^bb0(%0: tensor<2x2x2xi8>):
  %1 = "tosa.argmax"(%0) <{axis = 0 : i32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<2x2x2xi8>) -> (tensor<2x2xi32>)
  %2 = "tosa.transpose"(%1) <{perms = array<i32: 1, 0>}> : (tensor<2x2xi32>) -> (tensor<2x2xi32>)
  "func.return"(%2) : (tensor<2x2xi32>) -> ()
}) : () -> ()
