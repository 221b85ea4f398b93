// input 0: any values
// output 0 should be [[-17.33482 , 4.3156457]], and is [[-7.1028917e-06, 9.0807720e-05]]
"func.func"() <{sym_name = "main", function_type = (tensor<65539x2xf32>) -> (tensor<1x2xf32>)}> ({
^bb0(%0: tensor<65539x2xf32>):
  %1 = "tosa.reduce_sum"(%0) <{axis = 0 : i32}> : (tensor<65539x2xf32>) -> (tensor<1x2xf32>)
  "func.return"(%1) : (tensor<1x2xf32>) -> ()
}) : () -> ()
