// input 0: [[[[[[-4.3040720e-21], [ 2.3586129e+32]]]]], [[[[[-3.4331601e-16], [-3.4028235e+38]]]]], [[[[[-1.1696190e-14], [ 3.4028235e+38]]]]]]
// input 1: [[[[[[ 5.91664469e+35], [ 2.40361998e+25]]]]], [[[[[ 1.40129846e-45], [-1.12766284e-35]]]]], [[[[[ 2.29232901e-04], [ 3.40282347e+38]]]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<3x1x1x1x2x1xf32>, tensor<3x1x1x1x2x1xf32>) -> (tensor<3x1x1x2x2x1xf32>)}> ({
^bb0(%0: tensor<3x1x1x1x2x1xf32>, %1: tensor<3x1x1x1x2x1xf32>):
  %2 = "tosa.concat"(%0, %1) <{axis = 3 : i32}> : (tensor<3x1x1x1x2x1xf32>, tensor<3x1x1x1x2x1xf32>) -> (tensor<3x1x1x2x2x1xf32>)
  "func.return"(%2) : (tensor<3x1x1x2x2x1xf32>) -> ()
}) : () -> ()
