// Builds and runs TIM-VX graphs for tim_vx.py. One context serves them all: it is slow to make.
//
// Each line of stdin is a graph, as a series of these, where a LIST is a length and its integers:
//   tensor TYPE ROLE LIST(shape)                      numbered from 0; its bytes are in N.bin
//   op NAME LIST(inputs) OUTPUT COUNT LIST(argument)...
//   infer_layout
// The answer is a line "tim-vx-driver: STATUS" among the libraries' own logs. STATUS is "ok"
// or "not-compiled"; any other failure ends the process.

#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "tim/transform/layout_inference.h"
#include "tim/vx/context.h"
#include "tim/vx/graph.h"
#include "tim/vx/ops.h"
#include "tim/vx/tensor.h"

namespace {

using namespace tim::vx;
using List = std::vector<int64_t>;
using Tensors = std::vector<std::shared_ptr<Tensor>>;

const std::map<std::string, DataType> kTypes = {
    {"bool", DataType::BOOL8}, {"i8", DataType::INT8},     {"i16", DataType::INT16},
    {"i32", DataType::INT32},  {"f16", DataType::FLOAT16}, {"f32", DataType::FLOAT32}};
const std::map<std::string, TensorAttribute> kRoles = {
    {"input", INPUT}, {"output", OUTPUT}, {"constant", CONSTANT}, {"transient", TRANSIENT}};

template <typename T>
T Read(std::istream& words) {
  T value;
  if (!(words >> value)) throw std::runtime_error("the request is cut short");
  return value;
}

List ReadList(std::istream& words) {
  List list(Read<size_t>(words));
  for (auto& value : list) value = Read<int64_t>(words);
  return list;
}

std::string FileOf(size_t index) { return std::to_string(index) + ".bin"; }

std::shared_ptr<Operation> Create(Graph& graph, const std::string& name,
                                  const std::vector<List>& arguments) {
  auto s = [&](int i) { return std::vector<int32_t>(arguments.at(i).begin(), arguments[i].end()); };
  auto u = [&](int i) { return ShapeType(arguments.at(i).begin(), arguments[i].end()); };
  if (name == "Transpose") return graph.CreateOperation<ops::Transpose>(u(0));
  if (name == "Tile") return graph.CreateOperation<ops::Tile>(s(0));
  if (name == "Reshape") return graph.CreateOperation<ops::Reshape>(u(0));
  if (name == "Reverse") return graph.CreateOperation<ops::Reverse>(s(0));
  if (name == "Slice") return graph.CreateOperation<ops::Slice>(s(0).size(), s(0), s(1));
  if (name == "Concat") return graph.CreateOperation<ops::Concat>(u(0)[0], s(0)[1]);
  if (name == "Add") return graph.CreateOperation<ops::Add>();
  if (name == "ReduceSum") return graph.CreateOperation<ops::ReduceSum>(s(0), true);
  if (name == "Pad") return graph.CreateOperation<ops::Pad>(u(0), u(1), s(2)[0]);
  if (name == "PadV2") {
    float value;  // sent as its bits, which keeps NaN and -0.0
    std::memcpy(&value, s(2).data(), sizeof value);
    return graph.CreateOperation<ops::PadV2>(u(0), u(1), value);
  }
  if (name == "MaxPool" || name == "AvgPool") {
    const ShapeType pad = u(0), kernel = u(1), stride = u(2);
    // AVG_ANDROID is the average that does not count padding.
    return graph.CreateOperation<ops::Pool2d>(
        name == "MaxPool" ? PoolType::MAX : PoolType::AVG_ANDROID,
        std::array<uint32_t, 4>{pad[0], pad[1], pad[2], pad[3]},
        std::array<uint32_t, 2>{kernel[0], kernel[1]},
        std::array<uint32_t, 2>{stride[0], stride[1]}, RoundType::FLOOR,
        u(3)[0] ? DataLayout::CWHN : DataLayout::WHCN);
  }
  throw std::runtime_error("unknown operation " + name);
}

struct Request {
  std::shared_ptr<Graph> graph;
  Tensors tensors;
  std::map<size_t, std::string> data;  // TIM-VX keeps pointers into these
  std::vector<size_t> inputs, outputs;

  void AddTensor(std::istream& words) {
    const DataType type = kTypes.at(Read<std::string>(words));
    const TensorAttribute role = kRoles.at(Read<std::string>(words));
    const List shape = ReadList(words);
    const size_t index = tensors.size();
    if (role == INPUT || role == CONSTANT) {
      std::ifstream file(FileOf(index), std::ios::binary);
      data[index].assign(std::istreambuf_iterator<char>(file), {});
    }
    if (role == INPUT) inputs.push_back(index);
    if (role == OUTPUT) outputs.push_back(index);
    const TensorSpec spec(type, ShapeType(shape.begin(), shape.end()), role);
    tensors.push_back(graph->CreateTensor(spec, role == CONSTANT ? data[index].data() : nullptr));
  }

  void AddOperation(std::istream& words) {
    const auto name = Read<std::string>(words);
    Tensors operands;
    for (auto index : ReadList(words)) operands.push_back(tensors.at(index));
    const auto result = tensors.at(Read<size_t>(words));
    std::vector<List> arguments(Read<size_t>(words));
    for (auto& argument : arguments) argument = ReadList(words);
    Create(*graph, name, arguments)->BindInputs(operands).BindOutput(result);
  }

  void InferLayout(std::shared_ptr<Context>& context) {
    const auto inferred = tim::transform::LayoutInference(graph, context);
    for (auto index : inputs) tensors[index] = inferred.second.at(tensors[index]);
    for (auto index : outputs) tensors[index] = inferred.second.at(tensors[index]);
    graph = inferred.first;
  }

  std::string Run() {
    if (!graph->Compile()) return "not-compiled";
    for (auto index : inputs) {
      if (!tensors[index]->CopyDataToTensor(data[index].data(), data[index].size()))
        throw std::runtime_error("CopyDataToTensor failed");
    }
    if (!graph->Run()) throw std::runtime_error("Run failed");
    for (auto index : outputs) {
      std::vector<char> bytes(tensors[index]->GetSpec().GetByteSize());
      if (!tensors[index]->CopyDataFromTensor(bytes.data()))
        throw std::runtime_error("CopyDataFromTensor failed");
      std::ofstream(FileOf(index), std::ios::binary).write(bytes.data(), bytes.size());
    }
    return "ok";
  }
};

std::string Serve(std::shared_ptr<Context>& context, const std::string& line) {
  const auto source = context->CreateGraph();  // must outlive its tensors
  Request request;
  request.graph = source;
  std::istringstream words(line);
  for (std::string word; words >> word;) {
    if (word == "tensor") request.AddTensor(words);
    else if (word == "op") request.AddOperation(words);
    else if (word == "infer_layout") request.InferLayout(context);
    else throw std::runtime_error("unknown word " + word);
  }
  return request.Run();
}

}  // namespace

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // so that a crash does not lose the log
  auto context = Context::Create();
  for (std::string line; std::getline(std::cin, line);) {
    const std::string status = Serve(context, line);
    std::cout << "\ntim-vx-driver: " << status << std::endl;
  }
}
