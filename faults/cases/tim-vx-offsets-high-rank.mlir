// input 0: [[[[[ 1, 2], [ 3, 4]], [[ 5, 6], [ 7, 8]]], [[[ 9, 10], [11, 12]], [[13, 14], [15, 16]]]], [[[[17, 18], [19, 20]], [[21, 22], [23, 24]]], [[[25, 26], [27, 28]], [[29, 30], [31, 32]]]]]
// output 0 should be [[[[[17]]]]], and is [[[[[1]]]]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x2x2x2x2xi32>) -> (tensor<1x1x1x1x1xi32>)}> ({
^bb0(%0: tensor<2x2x2x2x2xi32>):
  %1 = "tosa.const_shape"() <{values = dense<[1, 0, 0, 0, 0]> : tensor<5xindex>}> : () -> (!tosa.shape<5>)
  %2 = "tosa.const_shape"() <{values = dense<[1, 1, 1, 1, 1]> : tensor<5xindex>}> : () -> (!tosa.shape<5>)
  %3 = "tosa.slice"(%0, %1, %2) : (tensor<2x2x2x2x2xi32>, !tosa.shape<5>, !tosa.shape<5>) -> (tensor<1x1x1x1x1xi32>)
  "func.return"(%3) : (tensor<1x1x1x1x1xi32>) -> ()
}) : () -> ()
