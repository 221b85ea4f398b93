// input 0: True
// input 1: [[-127, 19, 29, 118, -95], [-128, -92, -1, -124, 0], [ -66, 27, 91, 127, 38]]
"tosa.variable"() <{sym_name = "state", var_shape = dense<[3, 5]> : tensor<2xindex>, type = i8, initial_value = dense<[[-88, 8, -22, -1, -127], [-37, 45, 52, -35, -81], [-78, 0, 46, 30, 1]]> : tensor<3x5xi8>}> : () -> ()
"func.func"() <{sym_name = "main", function_type = (tensor<i1>, tensor<3x5xi8>) -> (tensor<3x5xi8>)}> ({
^bb0(%0: tensor<i1>, %1: tensor<3x5xi8>):
  %2 = "tosa.cond_if"(%0, %1) ({
  ^bb0(%3: tensor<3x5xi8>):
    %4 = "tosa.variable_read"() <{name = "state"}> : () -> (tensor<3x5xi8>)
    %5 = "tosa.concat"(%4, %3) <{axis = 0 : i32}> : (tensor<3x5xi8>, tensor<3x5xi8>) -> (tensor<6x5xi8>)
    %6 = "tosa.const_shape"() <{values = dense<[1, 0]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
    %7 = "tosa.const_shape"() <{values = dense<[3, 5]> : tensor<2xindex>}> : () -> (!tosa.shape<2>)
    %8 = "tosa.slice"(%5, %6, %7) : (tensor<6x5xi8>, !tosa.shape<2>, !tosa.shape<2>) -> (tensor<3x5xi8>)
    "tosa.variable_write"(%8) <{name = "state"}> : (tensor<3x5xi8>) -> ()
    "tosa.yield"(%8) : (tensor<3x5xi8>) -> ()
  }, {
  ^bb0(%9: tensor<3x5xi8>):
    %10 = "tosa.identity"(%9) : (tensor<3x5xi8>) -> (tensor<3x5xi8>)
    "tosa.yield"(%10) : (tensor<3x5xi8>) -> ()
  }) : (tensor<i1>, tensor<3x5xi8>) -> (tensor<3x5xi8>)
  "func.return"(%2) : (tensor<3x5xi8>) -> ()
}) : () -> ()
