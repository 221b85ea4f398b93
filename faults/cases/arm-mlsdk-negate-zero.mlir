// input 0: [[[ 3.1231153e+00], [ 1.4853546e-03]], [[ 1.2797513e-02], [-7.7699195e-03]], [[ 0.0000000e+00], [ 1.7014117e+38]]]
// output 0 should be [[[-3.1231153e+00], [-1.4853546e-03]], [[-1.2797513e-02], [ 7.7699195e-03]], [[-0.0000000e+00], [-1.7014117e+38]]], and is [[[-3.1231153e+00], [-1.4853546e-03]], [[-1.2797513e-02], [ 7.7699195e-03]], [[ 0.0000000e+00], [-1.7014117e+38]]]
"func.func"() <{sym_name = "main", function_type = (tensor<3x2x1xf32>) -> (tensor<3x2x1xf32>)}> ({
^bb0(%0: tensor<3x2x1xf32>):
  %1 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %2 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %3 = "tosa.negate"(%0, %1, %2) : (tensor<3x2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<3x2x1xf32>)
  "func.return"(%3) : (tensor<3x2x1xf32>) -> ()
}) : () -> ()
