// input 0: [[[ 1.0000000e+00], [-1.7716052e-03]], [[-0.0000000e+00], [ 1.0528928e+02]]]
// output 0 should be [[[1.0000000e+00], [1.7716052e-03]], [[0.0000000e+00], [1.0528928e+02]]], and is [[[ 1.0000000e+00], [ 1.7716052e-03]], [[-0.0000000e+00], [ 1.0528928e+02]]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x2x1xf32>) -> (tensor<2x2x1xf32>)}> ({
^bb0(%0: tensor<2x2x1xf32>):
  %1 = "tosa.abs"(%0) : (tensor<2x2x1xf32>) -> (tensor<2x2x1xf32>)
  "func.return"(%1) : (tensor<2x2x1xf32>) -> ()
}) : () -> ()
