// input 0: -3.543537
// output 0 should be -0.2561749, and is -0.25617495
"func.func"() <{sym_name = "main", function_type = (tensor<f32>) -> (tensor<f32>), arg_attrs = [{tosa.tensor_name = "t1"}], res_attrs = [{tosa.tensor_name = "t5"}]}> ({
^bb0(%0: tensor<f32>):
  %1 = "tosa.const"() <{values = dense<"0x8BF17540"> : tensor<f32>}> : () -> (tensor<f32>)
  %2 = "tosa.add"(%1, %0) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
  %3 = "tosa.const"() <{values = dense<"0x63175BBF"> : tensor<f32>}> : () -> (tensor<f32>)
  %4 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> (tensor<1xi8>)
  %5 = "tosa.mul"(%2, %3, %4) : (tensor<f32>, tensor<f32>, tensor<1xi8>) -> (tensor<f32>)
  "func.return"(%5) : (tensor<f32>) -> ()
}) : () -> ()
