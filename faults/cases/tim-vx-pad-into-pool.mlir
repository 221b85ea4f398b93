// input 0: [[[[ 1., 2.], [ 3., 4.], [ 5., 6.], [ 7., 8.], [ 9., 10.], [11., 12.]]]]
// output 0 should be [[[[ 0., 0.], [ 2., 3.], [ 6., 7.], [10., 11.], [ 0., 0.]]]], and is [[[[nan, nan], [ 2., 3.], [ 6., 7.], [10., 11.], [nan, nan]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x1x6x2xf32>) -> (tensor<1x1x5x2xf32>)}> ({
^bb0(%0: tensor<1x1x6x2xf32>):
  %1 = "tosa.const_shape"() <{values = dense<[0, 0, 0, 0, 2, 1, 0, 0]> : tensor<8xindex>}> : () -> (!tosa.shape<8>)
  %2 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %3 = "tosa.pad"(%0, %1, %2) : (tensor<1x1x6x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> (tensor<1x1x9x2xf32>)
  %4 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %5 = "tosa.const"() <{values = dense<"0x00000000"> : tensor<1xf32>}> : () -> (tensor<1xf32>)
  %6 = "tosa.avg_pool2d"(%3, %4, %5) <{kernel = array<i64: 2, 2>, stride = array<i64: 1, 2>, pad = array<i64: 0, 1, 0, 1>, acc_type = f32}> : (tensor<1x1x9x2xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<1x1x5x2xf32>)
  "func.return"(%6) : (tensor<1x1x5x2xf32>) -> ()
}) : () -> ()
