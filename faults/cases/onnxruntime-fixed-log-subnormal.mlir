// input 0: [1.00000e+00, 1.79631e-39, 3.00000e+00, 4.00000e+00]
// output 0 should be [ 0. , -89.21508 , 1.0986123, 1.3862944], and is [ 0. , -87.33655 , 1.0986123, 1.3862944]
"func.func"() <{sym_name = "main", function_type = (tensor<4xf32>) -> (tensor<4xf32>)}> ({
^bb0(%0: tensor<4xf32>):
  %1 = "tosa.log"(%0) : (tensor<4xf32>) -> (tensor<4xf32>)
  "func.return"(%1) : (tensor<4xf32>) -> ()
}) : () -> ()
