// input 0: [0.95234656]
// output 0 should be [-0.04882627], and is [-0.04882634]
"func.func"() <{sym_name = "main", function_type = (tensor<1xf32>) -> (tensor<1xf32>)}> ({
^bb0(%0: tensor<1xf32>):
  %1 = "tosa.log"(%0) : (tensor<1xf32>) -> (tensor<1xf32>)
  "func.return"(%1) : (tensor<1xf32>) -> ()
}) : () -> ()
