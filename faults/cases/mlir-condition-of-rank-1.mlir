// input 0: [3]
// input 1: any values
// input 2: any values
"func.func"() <{sym_name = "main", function_type = (tensor<1xi32>, tensor<6x1x4x3xi32>, tensor<6x1x4x3xi32>) -> (tensor<1xi32>, tensor<1xi32>, tensor<6x1x4x3xi32>, tensor<6x1x4x3xi32>)}> ({
^bb0(%0: tensor<1xi32>, %1: tensor<6x1x4x3xi32>, %2: tensor<6x1x4x3xi32>):
  %3 = "tosa.const"() <{values = dense<[0]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
  %4, %5, %6, %7 = "tosa.while_loop"(%3, %0, %1, %2) ({
  ^bb0(%8: tensor<1xi32>, %9: tensor<1xi32>, %10: tensor<6x1x4x3xi32>, %11: tensor<6x1x4x3xi32>):
    %12 = "tosa.greater"(%9, %8) : (tensor<1xi32>, tensor<1xi32>) -> (tensor<1xi1>)
    "tosa.yield"(%12) : (tensor<1xi1>) -> ()
  }, {
  ^bb0(%13: tensor<1xi32>, %14: tensor<1xi32>, %15: tensor<6x1x4x3xi32>, %16: tensor<6x1x4x3xi32>):
    %17 = "tosa.const"() <{values = dense<[1]> : tensor<1xi32>}> : () -> (tensor<1xi32>)
    %18 = "tosa.add"(%13, %17) : (tensor<1xi32>, tensor<1xi32>) -> (tensor<1xi32>)
    %19 = "tosa.identity"(%14) : (tensor<1xi32>) -> (tensor<1xi32>)
    %20 = "tosa.concat"(%16, %15) <{axis = 0 : i32}> : (tensor<6x1x4x3xi32>, tensor<6x1x4x3xi32>) -> (tensor<12x1x4x3xi32>)
    %21 = "tosa.const_shape"() <{values = dense<[1, 0, 0, 0]> : tensor<4xindex>}> : () -> (!tosa.shape<4>)
    %22 = "tosa.const_shape"() <{values = dense<[6, 1, 4, 3]> : tensor<4xindex>}> : () -> (!tosa.shape<4>)
    %23 = "tosa.slice"(%20, %21, %22) : (tensor<12x1x4x3xi32>, !tosa.shape<4>, !tosa.shape<4>) -> (tensor<6x1x4x3xi32>)
    %24 = "tosa.identity"(%15) : (tensor<6x1x4x3xi32>) -> (tensor<6x1x4x3xi32>)
    "tosa.yield"(%18, %19, %23, %24) : (tensor<1xi32>, tensor<1xi32>, tensor<6x1x4x3xi32>, tensor<6x1x4x3xi32>) -> ()
  }) : (tensor<1xi32>, tensor<1xi32>, tensor<6x1x4x3xi32>, tensor<6x1x4x3xi32>) -> (tensor<1xi32>, tensor<1xi32>, tensor<6x1x4x3xi32>, tensor<6x1x4x3xi32>)
  "func.return"(%4, %5, %6, %7) : (tensor<1xi32>, tensor<1xi32>, tensor<6x1x4x3xi32>, tensor<6x1x4x3xi32>) -> ()
}) : () -> ()
