// input 0: [-1798831354]
// output 0 should be [-1798831354], and is [-1798831360]
"func.func"() <{sym_name = "main", function_type = (tensor<1xi32>) -> (tensor<1xi32>)}> ({
^bb0(%0: tensor<1xi32>):
  %1 = "tosa.transpose"(%0) <{perms = array<i32: 0>}> : (tensor<1xi32>) -> (tensor<1xi32>)
  "func.return"(%1) : (tensor<1xi32>) -> ()
}) : () -> ()
