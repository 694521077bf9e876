#include "models/exported_program.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/json.hpp"
#include "core/shape.hpp"
#include "models/value_flow.hpp"

// The fields are those of torch/_export/serde/schema.py. A union is an object with one field, which names its kind.

namespace inferometer {
namespace exported {
namespace {

std::optional<DType> dtype_of(const Json& tensor) {
  static const std::map<std::int64_t, DType> types{{1, DType::uint8},
                                                   {2, DType::int8},
                                                   {3, DType::int16},
                                                   {4, DType::int32},
                                                   {5, DType::int64},
                                                   {6, DType::float16},
                                                   {7, DType::float32},
                                                   {8, DType::float64},
                                                   {10, DType::complex64},
                                                   {11, DType::complex128},
                                                   {12, DType::boolean},
                                                   {13, DType::bfloat16},
                                                   {28, DType::uint16},
                                                   {29, DType::float8_e4m3fn},
                                                   {30, DType::float8_e5m2},
                                                   {31, DType::float8_e4m3fnuz},
                                                   {32, DType::float8_e5m2fnuz},
                                                   {33, DType::float8_e8m0fnu},
                                                   {34, DType::uint32},
                                                   {35, DType::uint64}};
  const auto found = types.find(tensor["dtype"].integer());
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

/// An open size that is a symbol, or a multiple of one plus a constant. Those are all that an input can have.
struct Size {
  std::string symbol;
  std::string text;  ///< As "2*s0 + 1"
};

/// Reads SymPy's `srepr`, as in "Add(Mul(Integer(2), Symbol('s0', integer=True)), Integer(1))". Anything else gives
/// empty names.
Size read_size(std::string_view rest) {
  const auto skip = [&](std::string_view start) {
    const bool is_there = rest.starts_with(start);
    if (is_there) rest.remove_prefix(start.size());
    return is_there;
  };
  const auto take_until = [&](char end) {
    const std::string_view taken = rest.substr(0, rest.find(end));
    rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
    return std::string(taken);
  };
  const bool is_sum = skip("Add(");
  const std::string factor = skip("Mul(Integer(") ? take_until(')') + "*" : "";
  if ((!factor.empty() && !skip(", ")) || !skip("Symbol('")) return {};
  Size size{.symbol = take_until('\'')};
  size.text = factor + size.symbol;
  take_until(')');
  if ((!factor.empty() && !skip(")")) || (is_sum && !skip(", Integer("))) return {};
  if (is_sum) size.text += skip("-") ? " - " : " + ";
  if (is_sum) size.text += take_until(')');
  return rest == (is_sum ? ")" : "") ? size : Size();
}

/// The keys of a container in a pytree's description; none if its items go by position.
std::vector<std::string> keys_of(const Json& tree, const Json& module) {
  const Json* context = tree.find("context");
  if (context == nullptr || context->kind() != Json::Kind::text) return {};
  Json names;
  if (tree["type"].text() == "collections.namedtuple") {
    const Json* tuples = module.find("treespec_namedtuple_fields");
    if (const Json* own = tuples != nullptr ? tuples->find(context->text()) : nullptr) names = (*own)["field_names"];
  } else if (context->text().starts_with('[')) {
    names = parse_json(context->text());
    // A dataclass lists the fields that have a value, and then the others.
    if (!names.items().empty() && names.items()[0].kind() == Json::Kind::list) names = Json(names.items()[0]);
  }
  std::vector<std::string> keys;
  if (names.kind() != Json::Kind::list) return keys;
  for (const Json& name : names.items()) keys.push_back(name.kind() == Json::Kind::text ? name.text() : to_text(name));
  return keys;
}

/// The names are those that the same module's outputs get as FILE.py:NAME.
void name_leaves(const Json& tree, const Json& module, const std::string& path, std::vector<std::string>& names) {
  constexpr std::size_t longest = 1000;
  if (path.size() > longest) fail(ErrorKind::file, "an output's name has more than {} characters", longest);
  if (tree.find("type") == nullptr) return names.push_back(path.empty() ? "output" : path);
  const std::span<const Json> children = tree["children_spec"].items();
  const std::vector<std::string> keys = keys_of(tree, module);
  for (std::size_t i = 0; i < children.size(); ++i) {
    const std::string key = keys.size() == children.size() ? keys[i] : std::to_string(i);
    name_leaves(children[i], module, path.empty() ? key : format("{}.{}", path, key), names);
  }
}

class Reader {
 public:
  explicit Reader(const Json& program) : program_(program), module_(program["graph_module"]) {
    for (const Json& tensor : module_["graph"]["tensor_values"].fields()) {
      tensors_[tensor.key()] = &tensor;
      flow_.note_type(id_of(tensor.key()), dtype_of(tensor));
    }
  }

  Entry describe() {
    read_inputs();
    read_outputs();
    for (const Json& node : module_["graph"]["nodes"].items()) connect(node);
    flow_.trace();
    flow_.describe(entry_, input_ids_, output_ids_);
    choose_sizes();
    return std::move(entry_);
  }

 private:
  struct OpenAxis {
    InputAxis place;
    Size size;
    std::optional<std::int64_t> example;
  };

  ValueFlow::Id id_of(const std::string& name) {
    const auto [place, is_new] = ids_.try_emplace(name);
    if (is_new) place->second = flow_.add_tensor();
    return place->second;
  }

  TensorInfo read_tensor(const std::string& value, const std::string& name, bool is_input) {
    const auto found = tensors_.find(value);
    if (found == tensors_.end()) fail(ErrorKind::file, "the program does not describe '{}'", printable(value));
    const std::optional<DType> dtype = dtype_of(*found->second);
    if (!dtype) fail(ErrorKind::file, "'{}' has an element type that is not supported", printable(name));
    TensorInfo info{.name = name, .dtype = *dtype};
    const std::span<const Json> sizes = (*found->second)["sizes"].items();
    if (sizes.size() > max_rank) fail(ErrorKind::file, "'{}' has more than {} axes", printable(name), max_rank);
    for (const Json& size : sizes) {
      const Json* open = size.find("as_expr");
      info.shape.push_back(open != nullptr ? open_size : static_cast<std::int64_t>(size["as_int"].count()));
      if (open == nullptr) continue;
      OpenAxis axis{{name, info.shape.size() - 1}, read_size((*open)["expr_str"].text())};
      info.dim_names.resize(sizes.size());
      info.dim_names[axis.place.second] = axis.size.text;
      if (const Json* hint = open->find("hint")) axis.example = static_cast<std::int64_t>((*hint)["as_int"].count());
      if (is_input) open_axes_.push_back(std::move(axis));
    }
    return info;
  }

  void read_inputs() {
    std::set<std::string> names;
    for (const Json& spec : module_["signature"]["input_specs"].items()) {
      if (spec.find("custom_obj") != nullptr) {
        fail(ErrorKind::file, "the program holds a pickled object, which is never loaded. {}", use_own_file);
      }
      const Json* input = spec.find("user_input");
      if (input == nullptr) continue;
      const Json& argument = (*input)["arg"];
      if (argument.find("as_sym_int") != nullptr || argument.find("as_sym_float") != nullptr) {
        fail(ErrorKind::file, "the program takes a number that varies; expected tensors. {}", use_own_file);
      }
      if (argument.find("as_tensor") == nullptr) continue;
      const std::string& name = argument["as_tensor"]["name"].text();
      if (name.empty() || !names.insert(name).second) fail(ErrorKind::file, "an input has no name of its own");
      entry_.inputs.push_back(read_tensor(name, name, true));
      input_ids_.push_back(id_of(name));
    }
  }

  void read_outputs() {
    const std::span<const Json> calls = module_["module_call_graph"].items();
    if (calls.empty()) fail(ErrorKind::file, "the program does not say how it is called");
    const Json tree = parse_json(calls[0]["signature"]["out_spec"].text());
    std::vector<std::string> names;
    if (tree.items().size() == 2) name_leaves(tree.items()[1], module_, "", names);
    std::vector<const Json*> arguments;
    for (const Json& spec : module_["signature"]["output_specs"].items()) {
      if (const Json* output = spec.find("user_output")) arguments.push_back(&(*output)["arg"]);
    }
    if (names.size() != arguments.size() || std::set(names.begin(), names.end()).size() != names.size()) {
      fail(ErrorKind::file, "expected a name of its own for each of {} outputs", arguments.size());
    }
    for (std::size_t i = 0; i < names.size(); ++i) add_output(*arguments[i], names[i]);
  }

  /// None and strings are left out.
  void add_output(const Json& argument, const std::string& name) {
    static const std::map<std::string, DType> numbers{
        {"as_int", DType::int64},     {"as_sym_int", DType::int64},     {"as_bool", DType::boolean},
        {"as_float", DType::float64}, {"as_sym_float", DType::float64}, {"as_sym_bool", DType::boolean}};
    if (argument.fields().size() != 1) fail(ErrorKind::file, "the output '{}' is malformed", printable(name));
    const Json& value = argument.fields()[0];
    if (value.key() == "as_tensor") {
      entry_.outputs.push_back(read_tensor(value["name"].text(), name, false));
      output_ids_.push_back(id_of(value["name"].text()));
    } else if (numbers.contains(value.key())) {
      entry_.outputs.push_back({.name = name, .dtype = numbers.at(value.key())});
      output_ids_.push_back(flow_.add_tensor());
    }
  }

  /// Adds the values that an argument names, at any depth but not within a subgraph.
  void collect(const Json& argument, std::vector<ValueFlow::Id>& ids) {
    const Json::Kind kind = argument.kind();
    if (kind == Json::Kind::text && (argument.key() == "name" || argument.key() == "as_name"))
      ids.push_back(id_of(argument.text()));
    if (argument.key() == "as_graph" || (kind != Json::Kind::list && kind != Json::Kind::object)) return;
    for (const Json& each : kind == Json::Kind::list ? argument.items() : argument.fields()) collect(each, ids);
  }

  /// An autocast block is a subgraph, whose results may be f32 again.
  void note_types_within(const Json& argument, std::span<const ValueFlow::Id> outputs) {
    const Json* subgraph = argument.find("as_graph");
    if (subgraph == nullptr) return;
    std::set<std::optional<DType>> types;
    for (const Json& tensor : (*subgraph)["graph"]["tensor_values"].fields()) types.insert(dtype_of(tensor));
    for (const std::optional<DType> type : types) {
      const ValueFlow::Id inner = flow_.add_tensor();
      flow_.note_type(inner, type);
      flow_.connect({&inner, 1}, outputs);
    }
  }

  void connect(const Json& node) {
    static const std::set<std::string> read_sizes{"sym_size", "sym_numel", "sym_stride"};
    static const std::set<std::string> make_sizes{"nonzero",  "nonzero_numpy", "argwhere",          "masked_select",
                                                  "_unique2", "unique_dim",    "unique_consecutive"};
    std::vector<ValueFlow::Id> inputs;
    std::vector<ValueFlow::Id> outputs;
    collect(node["outputs"], outputs);
    for (const Json& input : node["inputs"].items()) {
      collect(input["arg"], inputs);
      note_types_within(input["arg"], outputs);
    }
    // A target reads as "torch.ops.aten.add.Tensor".
    const std::vector<std::string> path = split(node["target"].text(), '.');
    const std::string name = path.size() > 3 ? path[3] : "";
    flow_.connect(inputs, outputs,
                  read_sizes.contains(name)   ? ValueFlow::Use::sizes
                  : make_sizes.contains(name) ? ValueFlow::Use::all_as_sizes
                                              : ValueFlow::Use::values);
    if (name == "cond" && !inputs.empty()) flow_.note_steering(inputs[0], a_branch);
    if (name != "while_loop") return;
    for (const ValueFlow::Id input : inputs) flow_.note_steering(input, a_loop);
  }

  /// The symbol of the first input's first axis, if it is on no other axis and nothing keeps it from being 1.
  std::string find_batch() const {
    if (open_axes_.empty() || open_axes_[0].place != InputAxis{entry_.inputs[0].name, 0}) return "";
    const std::string& symbol = open_axes_[0].size.symbol;
    const bool is_plain = std::ranges::all_of(open_axes_, [&](const OpenAxis& axis) {
      return axis.size.symbol != symbol || (axis.place.second == 0 && axis.size.text == symbol);
    });
    const Json* range = program_["range_constraints"].find(symbol);
    const Json* least = range != nullptr ? range->find("min_val") : nullptr;
    // PyTorch traces with sizes of 2 or more, and takes a smaller one unless the least is above that.
    return is_plain && (least == nullptr || least->integer() <= 2) && !has_bounding_guard() ? symbol : "";
  }

  /// Whether a guard says more of a first axis than that it equals another.
  bool has_bounding_guard() const {
    const Json* guards = program_.find("guards_code");
    return guards != nullptr && std::ranges::any_of(guards->items(), [](const Json& guard) {
             const std::string& code = guard.text();
             return code.find(".size()[0]") != std::string::npos && code.find_first_of("<>!%*+/") != std::string::npos;
           });
  }

  /// The sizes of the export's example are the only ones that are known to meet all its conditions.
  void choose_sizes() {
    const std::string batch = find_batch();
    std::set<std::string> plain;
    for (const OpenAxis& axis : open_axes_) plain.insert(axis.size.text);
    for (const OpenAxis& axis : open_axes_) {
      const bool follows_another = axis.size.text != axis.size.symbol && plain.contains(axis.size.symbol);
      if (axis.example && axis.size.symbol != batch && !follows_another)
        entry_.sizes.required[axis.place] = *axis.example;
    }
    if (batch.empty()) return;
    for (auto* tensors : {&entry_.inputs, &entry_.outputs}) {
      for (TensorInfo& tensor : *tensors) std::ranges::replace(tensor.dim_names, batch, std::string("batch"));
    }
  }

  static constexpr std::string_view use_own_file = "If you trust it, load it in Python, and name that as FILE.py:NAME";

  const Json& program_;
  const Json& module_;
  std::map<std::string, const Json*> tensors_;
  std::map<std::string, ValueFlow::Id> ids_;
  std::vector<ValueFlow::Id> input_ids_;
  std::vector<ValueFlow::Id> output_ids_;
  std::vector<OpenAxis> open_axes_;
  ValueFlow flow_;
  Entry entry_;
};

}  // namespace
}  // namespace exported

Entry describe_exported_program(std::string_view text) {
  const Json program = parse_python_json(text);
  return exported::Reader(program).describe();
}

}  // namespace inferometer
