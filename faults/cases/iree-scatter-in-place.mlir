// input 0: [[ 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17]]
// input 1: [[[[ 1], [ 2], [ 3], [ 4], [ 5], [ 6], [ 7], [ 8], [ 9], [10], [11], [12], [13], [14], [15], [16], [17], [18], [19]]]]
// input 2: [893]
// input 3: [[[[ 75], [ 73], [ -60], [ 20], [ -63], [ -10], [ 2], [-100], [-116], [ -14], [ -7], [ -45], [ -2], [-125], [ -29], [ -76], [-100], [ -42], [ 7]]]]
// input 4: [9408]
// output 1 should be [[1, 1], [1, 1], [1, 1], [1, 1], [1, 1], [2, 3], [4, 5], [6, 7], [8, 9]], and is [[ 1, 1], [ 1, 1], [ 1, 1], [ 1, 1], [ 1, -62], [-35, -93], [ 17, -57], [-18, 13], [-12, -32]]
"func.func"() <{sym_name = "main", function_type = (tensor<1x17xi8>, tensor<1x1x19x1xi8>, tensor<1xi32>, tensor<1x1x19x1xi8>, tensor<1xi32>) -> (tensor<1x17xi8>, tensor<9x2xi8>, tensor<1x2x2x19xi32>, tensor<1x2x2x19xi32>)}> ({
^bb0(%0: tensor<1x17xi8>, %1: tensor<1x1x19x1xi8>, %2: tensor<1xi32>, %3: tensor<1x1x19x1xi8>, %4: tensor<1xi32>):
  %5 = "tosa.reduce_min"(%0) <{axis = 0 : i32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<1x17xi8>) -> (tensor<1x17xi8>)
  %6 = "tosa.const_shape"() <{values = dense<[1, 0, 0, 2]> : tensor<4xindex>}> : () -> (!tosa.shape<4>)
  %7 = "tosa.const"() <{values = dense<[1]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %8 = "tosa.pad"(%5, %6, %7) : (tensor<1x17xi8>, !tosa.shape<4>, tensor<1xi8>) -> (tensor<2x19xi8>)
  %9 = "tosa.const_shape"() <{values = dense<[0, 0]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %10 = "tosa.const_shape"() <{values = dense<[2, 9]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %11 = "tosa.slice"(%8, %9, %10) : (tensor<2x19xi8>, !tosa.shape<2>, !tosa.shape<2>) -> (tensor<2x9xi8>)
  %12 = "tosa.const_shape"() <{values = dense<[9, 2]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
  %13 = "tosa.reshape"(%11, %12) : (tensor<2x9xi8>, !tosa.shape<2>) -> (tensor<9x2xi8>)
  %14 = "tosa.const_shape"() <{values = dense<[1, 2, 19]> : tensor<3xindex>}> : () -> (!tosa.shape<3>)
  %15 = "tosa.reshape"(%8, %14) : (tensor<2x19xi8>, !tosa.shape<3>) -> (tensor<1x2x19xi8>)
  %16 = "tosa.const"() <{values = dense<[[1]]> : tensor<1x1xi32>}> : () -> (tensor<1x1xi32>)
  %17 = "tosa.const"() <{values = dense<[[[-62, -35, -93, 17, -57, -18, 13, -12, -32, -14, -114, 0, -10, -127, -14, 32, -18, 40, 42]]]> : tensor<1x1x19xi8>}> : () -> (tensor<1x1x19xi8>)
  %18 = "tosa.scatter"(%15, %16, %17) : (tensor<1x2x19xi8>, tensor<1x1xi32>, tensor<1x1x19xi8>) -> (tensor<1x2x19xi8>)
  %19 = "tosa.const_shape"() <{values = dense<[1, 1, 2, 19]> : tensor<4xindex>}> : () -> (!tosa.shape<4>)
  %20 = "tosa.reshape"(%18, %19) : (tensor<1x2x19xi8>, !tosa.shape<4>) -> (tensor<1x1x2x19xi8>)
  %21 = "tosa.const"() <{values = dense<[45]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %22 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %23 = "tosa.depthwise_conv2d"(%20, %1, %2, %21, %22) <{pad = array<i64: 1, 1, 0, 1>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = i32}> : (tensor<1x1x2x19xi8>, tensor<1x1x19x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x2x2x19xi32>)
  %24 = "tosa.const"() <{values = dense<[45]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %25 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %26 = "tosa.depthwise_conv2d"(%20, %3, %4, %24, %25) <{pad = array<i64: 1, 1, 0, 1>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>, local_bound = false, acc_type = i32}> : (tensor<1x1x2x19xi8>, tensor<1x1x19x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x2x2x19xi32>)
  "func.return"(%5, %13, %23, %26) : (tensor<1x17xi8>, tensor<9x2xi8>, tensor<1x2x2x19xi32>, tensor<1x2x2x19xi32>) -> ()
}) : () -> ()
