// input 0: [[-0., 2.], [ 3., 4.]]
// output 0 should be [[-0., 2.], [ 3., 4.]], and is [[0., 2.], [3., 4.]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x2xf32>) -> (tensor<2x2xf32>)}> ({
^bb0(%0: tensor<2x2xf32>):
  %1 = "tosa.ceil"(%0) : (tensor<2x2xf32>) -> (tensor<2x2xf32>)
  "func.return"(%1) : (tensor<2x2xf32>) -> ()
}) : () -> ()
