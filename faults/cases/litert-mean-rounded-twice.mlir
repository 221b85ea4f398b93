// input 0: [[[[-95], [119]]]]
// output 0 should be [[[[17]]]], and is [[[[18]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x2x1xi8>) -> (tensor<1x1x1x1xi8>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t12"}]}> ({
^bb0(%0: tensor<1x1x2x1xi8>):
  %1 = "tosa.const"() <{values = dense<[1073741824]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %2 = "tosa.const"() <{values = dense<[30]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %3 = "tosa.const"() <{values = dense<[23]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %4 = "tosa.const"() <{values = dense<[0]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %5 = "tosa.rescale"(%0, %1, %2, %3, %4) <{scale32 = true, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, per_channel = false, input_unsigned = false, output_unsigned = false}> : (tensor<1x1x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> (tensor<1x1x2x1xi32>)
  %6 = "tosa.reduce_sum"(%5) <{axis = 1 : i32}> : (tensor<1x1x2x1xi32>) -> (tensor<1x1x2x1xi32>)
  %7 = "tosa.reduce_sum"(%6) <{axis = 2 : i32}> : (tensor<1x1x2x1xi32>) -> (tensor<1x1x1x1xi32>)
  %8 = "tosa.const"() <{values = dense<[1148903752]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %9 = "tosa.const"() <{values = dense<[32]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %10 = "tosa.const"() <{values = dense<[0]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %11 = "tosa.const"() <{values = dense<[23]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %12 = "tosa.rescale"(%7, %8, %9, %10, %11) <{scale32 = true, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, per_channel = false, input_unsigned = false, output_unsigned = false}> : (tensor<1x1x1x1xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> (tensor<1x1x1x1xi8>)
  "func.return"(%12) : (tensor<1x1x1x1xi8>) -> ()
}) : () -> ()
