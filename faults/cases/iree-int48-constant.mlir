// output 0 should be -59394640654886, and is 222080336055770
"func.func"() <{sym_name = "main", function_type = () -> (tensor<i48>)}> ({
^bb0():
  %0 = "tosa.const"() <{values = dense<-59394640654886> : tensor<i48>}> : () -> (tensor<i48>)
  "func.return"(%0) : (tensor<i48>) -> ()
}) : () -> ()
