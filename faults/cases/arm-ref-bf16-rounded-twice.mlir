// input 0: -108789759
// output 0 should be -1.0852762e+08, and is -1.090519e+08
"func.func"() <{sym_name = "main", function_type = (tensor<i32>) -> (tensor<bf16>)}> ({
^bb0(%0: tensor<i32>):
  %1 = "tosa.cast"(%0) : (tensor<i32>) -> (tensor<bf16>)
  "func.return"(%1) : (tensor<bf16>) -> ()
}) : () -> ()
