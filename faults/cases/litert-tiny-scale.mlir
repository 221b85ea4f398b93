// input 0: [[[[1]]]]
// output 0 should be [[[[1]]]], and is [[[[0]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x1x1xi16>) -> (tensor<1x1x1x1xi16>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t10"}]}> ({
^bb0(%0: tensor<1x1x1x1xi16>):
  %1 = "tosa.const"() <{values = dense<[[[[1]]]]> : tensor<1x1x1x1xi8>}> : () -> (tensor<1x1x1x1xi8>)
  %2 = "tosa.const"() <{values = dense<[79992492657421]> : tensor<1xi48>}> : () -> (tensor<1xi48>)
  %3 = "tosa.const"() <{values = dense<[0]> : tensor<1xi16>}> : () -> (tensor<1xi16>)
  %4 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %5 = "tosa.conv2d"(%0, %1, %2, %3, %4) <{pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = i48}> : (tensor<1x1x1x1xi16>, tensor<1x1x1x1xi8>, tensor<1xi48>, tensor<1xi16>, tensor<1xi8>) -> (tensor<1x1x1x1xi48>)
  %6 = "tosa.const"() <{values = dense<[1]> : tensor<1xi16>}> : () -> (tensor<1xi16>)
  %7 = "tosa.const"() <{values = dense<[47]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %8 = "tosa.const"() <{values = dense<[0]> : tensor<1xi48>}> : () -> (tensor<1xi48>)
  %9 = "tosa.const"() <{values = dense<[0]> : tensor<1xi16>}> : () -> (tensor<1xi16>)
  %10 = "tosa.rescale"(%5, %6, %7, %8, %9) <{scale32 = false, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, per_channel = false, input_unsigned = false, output_unsigned = false}> : (tensor<1x1x1x1xi48>, tensor<1xi16>, tensor<1xi8>, tensor<1xi48>, tensor<1xi16>) -> (tensor<1x1x1x1xi16>)
  "func.return"(%10) : (tensor<1x1x1x1xi16>) -> ()
}) : () -> ()
