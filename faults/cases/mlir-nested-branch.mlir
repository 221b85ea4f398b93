// input 0: [[ 306395177, 0, -666384739, 1172093087, 2131179564], [ 75697716, 230430593, -2147483647, -91522689, -930796912], [ 2, 532099966, -1385596491, -1, 1890345742]]
// input 1: [[-2062347910, -1, -990526872, 378803763, -2147483647], [ -184510513, 1414547273, 576399808, -2019319816, 1556163546], [ 964000480, 2, 1, -991340328, 853417276]]
// input 2: True
// input 3: False
"func.func"() <{sym_name = "main", function_type = (tensor<3x5xi32>, tensor<3x5xi32>, tensor<i1>, tensor<i1>) -> (tensor<3x5xi32>)}> ({
^bb0(%0: tensor<3x5xi32>, %1: tensor<3x5xi32>, %2: tensor<i1>, %3: tensor<i1>):
  %4 = "tosa.cond_if"(%2, %0, %1, %3) ({
  ^bb0(%5: tensor<3x5xi32>, %6: tensor<3x5xi32>, %7: tensor<i1>):
    %8 = "tosa.cond_if"(%7, %5, %6) ({
    ^bb0(%9: tensor<3x5xi32>, %10: tensor<3x5xi32>):
      %11 = "tosa.concat"(%9, %10) <{axis = 0 : i32}> : (tensor<3x5xi32>, tensor<3x5xi32>) -> (tensor<6x5xi32>)
      %12 = "tosa.const_shape"() <{values = dense<[1, 0]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
      %13 = "tosa.const_shape"() <{values = dense<[3, 5]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
      %14 = "tosa.slice"(%11, %12, %13) : (tensor<6x5xi32>, !tosa.shape<2>, !tosa.shape<2>) -> (tensor<3x5xi32>)
      "tosa.yield"(%14) : (tensor<3x5xi32>) -> ()
    }, {
    ^bb0(%15: tensor<3x5xi32>, %16: tensor<3x5xi32>):
      %17 = "tosa.concat"(%16, %15) <{axis = 0 : i32}> : (tensor<3x5xi32>, tensor<3x5xi32>) -> (tensor<6x5xi32>)
      %18 = "tosa.const_shape"() <{values = dense<[1, 0]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
      %19 = "tosa.const_shape"() <{values = dense<[3, 5]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
      %20 = "tosa.slice"(%17, %18, %19) : (tensor<6x5xi32>, !tosa.shape<2>, !tosa.shape<2>) -> (tensor<3x5xi32>)
      "tosa.yield"(%20) : (tensor<3x5xi32>) -> ()
    }) : (tensor<i1>, tensor<3x5xi32>, tensor<3x5xi32>) -> (tensor<3x5xi32>)
    "tosa.yield"(%8) : (tensor<3x5xi32>) -> ()
  }, {
  ^bb0(%21: tensor<3x5xi32>, %22: tensor<3x5xi32>, %23: tensor<i1>):
    %24 = "tosa.concat"(%22, %21) <{axis = 0 : i32}> : (tensor<3x5xi32>, tensor<3x5xi32>) -> (tensor<6x5xi32>)
    %25 = "tosa.const_shape"() <{values = dense<[1, 0]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
    %26 = "tosa.const_shape"() <{values = dense<[3, 5]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
    %27 = "tosa.slice"(%24, %25, %26) : (tensor<6x5xi32>, !tosa.shape<2>, !tosa.shape<2>) -> (tensor<3x5xi32>)
    "tosa.yield"(%27) : (tensor<3x5xi32>) -> ()
  }) : (tensor<i1>, tensor<3x5xi32>, tensor<3x5xi32>, tensor<i1>) -> (tensor<3x5xi32>)
  "func.return"(%4) : (tensor<3x5xi32>) -> ()
}) : () -> ()
