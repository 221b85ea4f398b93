// input 0: [-1034170573]
// input 1: [1]
// output 0 should be [1630398361], and is [-517085280]
"func.func"() <{sym_name = "main", function_type = (tensor<1xi32>, tensor<1xi32>) -> (tensor<1xi32>), arg_attrs = [{tosa.tensor_name = "t0"}, {tosa.tensor_name = "t1"}], res_attrs = [{tosa.tensor_name = "t2"}]}> ({
^bb0(%0: tensor<1xi32>, %1: tensor<1xi32>):
  %2 = "tosa.logical_right_shift"(%0, %1) : (tensor<1xi32>, tensor<1xi32>) -> (tensor<1xi32>)
  "func.return"(%2) : (tensor<1xi32>) -> ()
}) : () -> ()
