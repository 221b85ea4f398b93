// input 0: True
// input 1: True
"func.func"() <{sym_name = "main", function_type = (tensor<i1>, tensor<i1>) -> (tensor<i1>), arg_attrs = [{tosa.tensor_name = "t3"}, {tosa.tensor_name = "t2"}], res_attrs = [{tosa.tensor_name = "t4"}]}> ({
^bb0(%0: tensor<i1>, %1: tensor<i1>):
  %2 = "tosa.select"(%0, %1, %0) : (tensor<i1>, tensor<i1>, tensor<i1>) -> (tensor<i1>)
  "func.return"(%2) : (tensor<i1>) -> ()
}) : () -> ()
