// input 0: [400791115]
// output 0 should be [400791115], and is [400791104]
"func.func"() <{sym_name = "main", function_type = (tensor<1xi32>) -> (tensor<1xi32>)}> ({
^bb0(%0: tensor<1xi32>):
  %1 = "tosa.reduce_sum"(%0) <{axis = 0 : i32}> : (tensor<1xi32>) -> (tensor<1xi32>)
  "func.return"(%1) : (tensor<1xi32>) -> ()
}) : () -> ()
