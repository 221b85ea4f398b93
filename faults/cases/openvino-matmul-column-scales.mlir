// input 0: [[[1]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x1xi8>) -> (tensor<1x1x2xi8>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t9"}]}> ({
^bb0(%0: tensor<1x1x1xi8>):
  %1 = "tosa.const"() <{values = dense<[[[1, 2]]]> : tensor<1x1x2xi8>}> : () -> (tensor<1x1x2xi8>)
  %2 = "tosa.const"() <{values = dense<[19]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %3 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %4 = "tosa.matmul"(%0, %1, %2, %3) : (tensor<1x1x1xi8>, tensor<1x1x2xi8>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x1x2xi32>)
  %5 = "tosa.const"() <{values = dense<[1, 2]> : tensor<2xi32>}> : () -> (tensor<2xi32>)
  %6 = "tosa.const"() <{values = dense<[40, 41]> : tensor<2xi8>}> : () -> (tensor<2xi8>)
  %7 = "tosa.const"() <{values = dense<[0]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %8 = "tosa.const"() <{values = dense<[-19]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %9 = "tosa.rescale"(%4, %5, %6, %7, %8) <{scale32 = true, rounding_mode = #tosa.rounding_mode<DOUBLE_ROUND>, per_channel = true, input_unsigned = false, output_unsigned = false}> : (tensor<1x1x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> (tensor<1x1x2xi8>)
  "func.return"(%9) : (tensor<1x1x2xi8>) -> ()
}) : () -> ()
