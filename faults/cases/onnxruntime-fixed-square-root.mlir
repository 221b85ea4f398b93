// input 0: [[ 1., 2.], [-0., 4.]]
// output 0 should be [[1. , 0.70710677], [ -inf, 0.5 ]], and is [[1. , 0.70710677], [ inf, 0.5 ]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x2xf32>) -> (tensor<2x2xf32>)}> ({
^bb0(%0: tensor<2x2xf32>):
  %1 = "tosa.rsqrt"(%0) : (tensor<2x2xf32>) -> (tensor<2x2xf32>)
  "func.return"(%1) : (tensor<2x2xf32>) -> ()
}) : () -> ()
