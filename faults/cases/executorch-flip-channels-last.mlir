// input 0: [[[[-1.0000001e+00, 3.2883998e+23]], [[-4.4758890e-15, 8.3250345e+22]]]]
// output 0 should be [[[[ 3.2883998e+23, -1.0000001e+00]], [[ 8.3250345e+22, -4.4758890e-15]]]], and is [[[[-4.4758890e-15, 8.3250345e+22]], [[-1.0000001e+00, 3.2883998e+23]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x2x1x2xf32>) -> (tensor<1x2x1x2xf32>)}> ({
^bb0(%0: tensor<1x2x1x2xf32>):
  %1 = "tosa.reverse"(%0) <{axis = 3 : i32}> : (tensor<1x2x1x2xf32>) -> (tensor<1x2x1x2xf32>)
  "func.return"(%1) : (tensor<1x2x1x2xf32>) -> ()
}) : () -> ()
