// input 0: -32768
// output 0 should be -32767, and is -32768
"func.func"() <{sym_name = "main", function_type = (tensor<i16>) -> (tensor<i16>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t6"}]}> ({
^bb0(%0: tensor<i16>):
  %1 = "tosa.const"() <{values = dense<[0]> : tensor<1xi16>}> : () -> (tensor<1xi16>)
  %2 = "tosa.const"() <{values = dense<[0]> : tensor<1xi16>}> : () -> (tensor<1xi16>)
  %3 = "tosa.negate"(%0, %1, %2) : (tensor<i16>, tensor<1xi16>, tensor<1xi16>) -> (tensor<i16>)
  %4 = "tosa.const"() <{values = dense<[0]> : tensor<1xi16>}> : () -> (tensor<1xi16>)
  %5 = "tosa.const"() <{values = dense<[0]> : tensor<1xi16>}> : () -> (tensor<1xi16>)
  %6 = "tosa.negate"(%3, %4, %5) : (tensor<i16>, tensor<1xi16>, tensor<1xi16>) -> (tensor<i16>)
  "func.return"(%6) : (tensor<i16>) -> ()
}) : () -> ()
