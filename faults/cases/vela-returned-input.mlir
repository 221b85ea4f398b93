// input 0: True
"func.func"() <{sym_name = "main", function_type = (tensor<i1>) -> (tensor<i1>)}> ({
^bb0(%0: tensor<i1>):
  "func.return"(%0) : (tensor<i1>) -> ()
}) : () -> ()
