// input 0: [[False], [ True]]
// input 1: [[False], [ True]]
// output 0 should be [[False, False], [ True, True]], and is [[False, False], [False, False]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x1xi1>, tensor<2x1xi1>) -> (tensor<2x2xi1>)}> ({
^bb0(%0: tensor<2x1xi1>, %1: tensor<2x1xi1>):
  %2 = "tosa.concat"(%0, %1) <{axis = 1 : i32}> : (tensor<2x1xi1>, tensor<2x1xi1>) -> (tensor<2x2xi1>)
  "func.return"(%2) : (tensor<2x2xi1>) -> ()
}) : () -> ()
