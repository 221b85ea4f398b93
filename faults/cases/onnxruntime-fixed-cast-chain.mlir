// input 0: -32768
// output 0 should be False, and is True
"func.func"() <{sym_name = "main", function_type = (tensor<i16>) -> (tensor<i1>)}> ({
^bb0(%0: tensor<i16>):
  %1 = "tosa.cast"(%0) : (tensor<i16>) -> (tensor<i8>)
  %2 = "tosa.cast"(%1) : (tensor<i8>) -> (tensor<i1>)
  "func.return"(%2) : (tensor<i1>) -> ()
}) : () -> ()
