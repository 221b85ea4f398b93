// input 0: [[1.]]
// input 1: [[1.]]
// input 2: [[1.], [2.], [3.], [4.], [5.], [6.], [7.], [8.]]
// output 1 should be [[0.]], and is [[nan]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1xf16>, tensor<1x1xf16>, tensor<8x1xf16>) -> (tensor<1x1xi8>, tensor<1x1xf16>, tensor<8x9xf16>, tensor<1x1xi1>)}> ({
^bb0(%0: tensor<1x1xf16>, %1: tensor<1x1xf16>, %2: tensor<8x1xf16>):
  %3 = "tosa.const"() <{values = dense<"0x003C"> : tensor<1x1xf16>}> : () -> (tensor<1x1xf16>)
  %4 = "tosa.greater"(%0, %3) : (tensor<1x1xf16>, tensor<1x1xf16>) -> (tensor<1x1xi1>)
  %5 = "tosa.const_shape"() <{values = dense<[0, 0, 0, 0]> : tensor<4xindex>}> : () -> (!tosa.shape<4>)
  %6 = "tosa.const"() <{values = dense<[true]> : tensor<1xi1>}> : () -> (tensor<1xi1>)
  %7 = "tosa.pad"(%4, %5, %6) : (tensor<1x1xi1>, !tosa.shape<4>, tensor<1xi1>) -> (tensor<1x1xi1>)
  %8 = "tosa.cast"(%7) : (tensor<1x1xi1>) -> (tensor<1x1xi8>)
  %9 = "tosa.const"() <{values = dense<"0x003C"> : tensor<1x1xf16>}> : () -> (tensor<1x1xf16>)
  %10 = "tosa.sub"(%9, %0) : (tensor<1x1xf16>, tensor<1x1xf16>) -> (tensor<1x1xf16>)
  %11 = "tosa.const"() <{values = dense<"0x003C00400042004400450046004700488048"> : tensor<1x9xf16>}> : () -> (tensor<1x9xf16>)
  %12 = "tosa.maximum"(%2, %11) <{nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<8x1xf16>, tensor<1x9xf16>) -> (tensor<8x9xf16>)
  %13 = "tosa.greater_equal"(%0, %1) : (tensor<1x1xf16>, tensor<1x1xf16>) -> (tensor<1x1xi1>)
  "func.return"(%8, %10, %12, %13) : (tensor<1x1xi8>, tensor<1x1xf16>, tensor<8x9xf16>, tensor<1x1xi1>) -> ()
}) : () -> ()
