// input 0: [[[[22, 72]]]]
// output 0 should be [[[[-61, -47], [-61, -47], [-61, -47]], [[-61, -47], [-51, -44], [-61, -47]], [[-61, -47], [-61, -47], [-61, -47]]]], and is [[[[-61, -47], [-61, -47], [-61, -47]], [[-61, -47], [-52, -44], [-61, -47]], [[-61, -47], [-61, -47], [-61, -47]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x1x2xi8>) -> (tensor<1x3x3x2xi8>), arg_attrs = [{tosa.tensor_name = "t0"}], res_attrs = [{tosa.tensor_name = "t10"}]}> ({
^bb0(%0: tensor<1x1x1x2xi8>):
  %1 = "tosa.const"() <{values = dense<[[[[78, 63]]], [[[-44, 86]]]]> : tensor<2x1x1x2xi8>}> : () -> (tensor<2x1x1x2xi8>)
  %2 = "tosa.const"() <{values = dense<[-158765]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %3 = "tosa.const"() <{values = dense<[-128]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %4 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %5 = "tosa.conv2d"(%0, %1, %2, %3, %4) <{pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = i32}> : (tensor<1x1x1x2xi8>, tensor<2x1x1x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x3x3x2xi32>)
  %6 = "tosa.const"() <{values = dense<[1713174716, 1332780958]> : tensor<2xi32>}> : () -> (tensor<2xi32>)
  %7 = "tosa.const"() <{values = dense<[42, 42]> : tensor<2xi8>}> : () -> (tensor<2xi8>)
  %8 = "tosa.const"() <{values = dense<[0]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %9 = "tosa.const"() <{values = dense<[1]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %10 = "tosa.rescale"(%5, %6, %7, %8, %9) <{scale32 = true, rounding_mode = #tosa.rounding_mode<DOUBLE_ROUND>, per_channel = true, input_unsigned = false, output_unsigned = false}> : (tensor<1x3x3x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> (tensor<1x3x3x2xi8>)
  "func.return"(%10) : (tensor<1x3x3x2xi8>) -> ()
}) : () -> ()
