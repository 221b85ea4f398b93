// input 0: [[[ 1.], [ 2.], [ 3.], [ 4.], [ 5.], [ 6.], [ 7.]], [[ 8.], [ 9.], [10.], [11.], [12.], [13.], [14.]]]
// input 1: [[6], [5]]
"func.func"() <{sym_name = "main", function_type = (tensor<2x7x1xf32>, tensor<2x1xi32>) -> (tensor<2x1x1xf32>), arg_attrs = [{tosa.tensor_name = "t0"}, {tosa.tensor_name = "t1"}], res_attrs = [{tosa.tensor_name = "t2"}]}> ({
^bb0(%0: tensor<2x7x1xf32>, %1: tensor<2x1xi32>):
  %2 = "tosa.gather"(%0, %1) : (tensor<2x7x1xf32>, tensor<2x1xi32>) -> (tensor<2x1x1xf32>)
  "func.return"(%2) : (tensor<2x1x1xf32>) -> ()
}) : () -> ()
