// input 0: [1.]
// input 1: [nan]
// output 0 should be [nan], and is [inf]
"func.func"() <{sym_name = "main", function_type = (tensor<1xf16>, tensor<1xf16>) -> (tensor<1xf16>)}> ({
^bb0(%0: tensor<1xf16>, %1: tensor<1xf16>):
  %2 = "tosa.add"(%0, %1) : (tensor<1xf16>, tensor<1xf16>) -> (tensor<1xf16>)
  "func.return"(%2) : (tensor<1xf16>) -> ()
}) : () -> ()
