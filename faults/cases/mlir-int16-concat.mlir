// input 0: [1]
// input 1: [1]
"func.func"() <{sym_name = "main", function_type = (tensor<1xi16>, tensor<1xi16>) -> (tensor<2xi16>)}> ({
^bb0(%0: tensor<1xi16>, %1: tensor<1xi16>):
  %2 = "tosa.concat"(%0, %1) <{axis = 0 : i32}> : (tensor<1xi16>, tensor<1xi16>) -> (tensor<2xi16>)
  "func.return"(%2) : (tensor<2xi16>) -> ()
}) : () -> ()
