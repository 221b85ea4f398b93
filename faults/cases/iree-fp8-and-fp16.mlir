// input 0: 1.
"func.func"() <{sym_name = "main", function_type = (tensor<f16>) -> (tensor<f8E4M3FN>)}> ({
^bb0(%0: tensor<f16>):
  %1 = "tosa.cast"(%0) : (tensor<f16>) -> (tensor<f8E4M3FN>)
  "func.return"(%1) : (tensor<f8E4M3FN>) -> ()
}) : () -> ()
