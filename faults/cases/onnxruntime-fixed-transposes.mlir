// input 0: [[[1., 2.]]]
// input 1: [[[12.]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x2xf32>, tensor<1x1x1xf32>) -> (tensor<1x1x2xf32>)}> ({
^bb0(%0: tensor<1x1x2xf32>, %1: tensor<1x1x1xf32>):
  %2 = "tosa.transpose"(%0) <{perms = array<i32: 1, 2, 0>}> : (tensor<1x1x2xf32>) -> (tensor<1x2x1xf32>)
  %3 = "tosa.transpose"(%1) <{perms = array<i32: 2, 0, 1>}> : (tensor<1x1x1xf32>) -> (tensor<1x1x1xf32>)
  %4 = "tosa.sub"(%2, %3) : (tensor<1x2x1xf32>, tensor<1x1x1xf32>) -> (tensor<1x2x1xf32>)
  %5 = "tosa.transpose"(%4) <{perms = array<i32: 2, 0, 1>}> : (tensor<1x2x1xf32>) -> (tensor<1x1x2xf32>)
  "func.return"(%5) : (tensor<1x1x2xf32>) -> ()
}) : () -> ()
