// input 0: 1
"func.func"() <{sym_name = "main", function_type = (tensor<i8>) -> (tensor<i8>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t5"}]}> ({
^bb0(%0: tensor<i8>):
  %1 = "tosa.const"() <{values = dense<[1]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %2 = "tosa.const"() <{values = dense<[30]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %3 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %4 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %5 = "tosa.rescale"(%0, %1, %2, %3, %4) <{scale32 = true, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, per_channel = false, input_unsigned = true, output_unsigned = false}> : (tensor<i8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> (tensor<i8>)
  "func.return"(%5) : (tensor<i8>) -> ()
}) : () -> ()
