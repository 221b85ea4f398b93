// input 0: [ 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
"func.func"() <{sym_name = "main", function_type = (tensor<16xi8>) -> (tensor<18xi32>)}> ({
^bb0(%0: tensor<16xi8>):
  %1 = "tosa.const_shape"() <{values = dense<[2, 0]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %2 = "tosa.const"() <{values = dense<[1]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %3 = "tosa.pad"(%0, %1, %2) : (tensor<16xi8>, !tosa.shape<2>, tensor<1xi8>) -> (tensor<18xi8>)
  %4 = "tosa.const"() <{values = dense<[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18]> : tensor<18xi32>}> : () -> (tensor<18xi32>)
  %5 = "tosa.const"() <{values = dense<[23, 23, 23, 24, 23, 24, 24, 24, 24, 24, 24, 24, 24, 24, 24, 24, 24, 24]> : tensor<18xi8>}> : () -> (tensor<18xi8>)
  %6 = "tosa.const"() <{values = dense<[1]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %7 = "tosa.const"() <{values = dense<[0]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %8 = "tosa.rescale"(%3, %4, %5, %6, %7) <{scale32 = true, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, per_channel = true, input_unsigned = false, output_unsigned = false}> : (tensor<18xi8>, tensor<18xi32>, tensor<18xi8>, tensor<1xi8>, tensor<1xi32>) -> (tensor<18xi32>)
  "func.return"(%8) : (tensor<18xi32>) -> ()
}) : () -> ()
