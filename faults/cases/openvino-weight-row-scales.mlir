// input 0: [[[1., 2., 3., 4.]]]
// output 0 should be [[[-358.0517, 466.3875]]], and is [[[ 22.312008, -685.2982 ]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x4xf32>) -> (tensor<1x1x2xf32>), arg_attrs = [{tosa.tensor_name = "t7"}], res_attrs = [{tosa.tensor_name = "t10"}]}> ({
^bb0(%0: tensor<1x1x4xf32>):
  %1 = "tosa.const"() <{values = dense<[[[-48, -24], [61, 71], [118, -6], [-103, 90]]]> : tensor<1x4x2xi8>}> : () -> (tensor<1x4x2xi8>)
  %2 = "tosa.cast"(%1) : (tensor<1x4x2xi8>) -> (tensor<1x4x2xf32>)
  %3 = "tosa.const"() <{values = dense<"0x00004040"> : tensor<1x1x1xf32>}> : () -> (tensor<1x1x1xf32>)
  %4 = "tosa.sub"(%2, %3) : (tensor<1x4x2xf32>, tensor<1x1x1xf32>) -> (tensor<1x4x2xf32>)
  %5 = "tosa.const"() <{values = dense<"0xE9FECBBF34175D3FC0D108BFA76A563F"> : tensor<1x4x1xf32>}> : () -> (tensor<1x4x1xf32>)
  %6 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %7 = "tosa.mul"(%4, %5, %6) : (tensor<1x4x2xf32>, tensor<1x4x1xf32>, tensor<1xi8>) -> (tensor<1x4x2xf32>)
  %8 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %9 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %10 = "tosa.matmul"(%0, %7, %8, %9) : (tensor<1x1x4xf32>, tensor<1x4x2xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<1x1x2xf32>)
  "func.return"(%10) : (tensor<1x1x2xf32>) -> ()
}) : () -> ()
