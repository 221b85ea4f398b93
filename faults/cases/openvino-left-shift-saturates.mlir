// input 0: [-35]
// input 1: [1]
// output 0 should be [-70], and is [-1]
"func.func"() <{sym_name = "main", function_type = (tensor<1xi8>, tensor<1xi8>) -> (tensor<1xi8>), arg_attrs = [{tosa.tensor_name = "t0"}, {tosa.tensor_name = "t1"}], res_attrs = [{tosa.tensor_name = "t2"}]}> ({
^bb0(%0: tensor<1xi8>, %1: tensor<1xi8>):
  %2 = "tosa.logical_left_shift"(%0, %1) : (tensor<1xi8>, tensor<1xi8>) -> (tensor<1xi8>)
  "func.return"(%2) : (tensor<1xi8>) -> ()
}) : () -> ()
