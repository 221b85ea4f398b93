// input 0: [[[-1.068e-02, 5.684e-03, -1.249e-04]], [[-2.720e+04, nan, inf]]]
// input 1: [[[-2.2203e+01, -6.5460e-03, -2.6359e+01], [-4.4946e-01, 2.2238e+02, inf], [ 1.0996e+00, -0.0000e+00, -1.2744e+04], [-4.5624e-03, -inf, -2.3904e+04]], [[ nan, 1.3975e+02, -4.2432e+04], [-7.7209e-02, 1.3485e-03, 6.5504e+04], [ 7.3910e-04, 5.9605e-08, 5.7831e-03], [-8.3906e+00, 3.6950e+02, -6.4414e+00]]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x1x3xf16>, tensor<2x4x3xf16>) -> (tensor<2x5x3xf16>)}> ({
^bb0(%0: tensor<2x1x3xf16>, %1: tensor<2x4x3xf16>):
  %2 = "tosa.concat"(%0, %1) <{axis = 1 : i32}> : (tensor<2x1x3xf16>, tensor<2x4x3xf16>) -> (tensor<2x5x3xf16>)
  "func.return"(%2) : (tensor<2x5x3xf16>) -> ()
}) : () -> ()
