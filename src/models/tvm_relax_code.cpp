#include "models/tvm_relax_code.hpp"

#include <algorithm>
#include <map>

#include "core/shape.hpp"
#include "models/tvm_stream.hpp"

namespace inferometer {
namespace {

constexpr std::uint64_t first_magic = 0xD225DE2F4214151D;
constexpr std::uint64_t magic_with_scopes = 0xD225DE2F4214151E;

using Word = std::int64_t;

enum FunctionKind { external_function = 0, bytecode_function = 1 };
enum ConstantKind { integer = 1, real = 3, data_type = 5, text = 65, shape = 69, tensor = 70 };
enum Opcode { call = 1, return_value = 2 };
enum ArgumentKind { in_register = 0, in_constant = 2 };
enum MatchCode { equals_number = 0, unchecked = 2 };

struct FunctionRecord {
  std::int32_t kind = 0;
  std::string_view name;
  Word start = 0;
  std::vector<std::string_view> parameters;
};

/// What is known of a constant or of a register's content.
struct RegisterValue {
  std::optional<DType> dtype;           ///< Of a tensor, or the value itself.
  std::optional<Shape> shape;           ///< Likewise.
  std::map<std::size_t, Word> symbols;  ///< By axis, the slot of the shape heap that holds its size.
  std::string_view text;
  std::optional<std::vector<std::size_t>> items;  ///< Of a tuple.
  std::optional<Word> device;  ///< Of memory that the function allocates: its place in the VM's list of devices.
};

/// The symbol's name in a message such as "... annotation=R.Tensor((batch, 16), ...", whose wording TVM may change.
std::string symbol_name(std::string_view message, std::size_t axis) {
  constexpr std::string_view opening = "Tensor((";
  message = message.substr(0, 512);
  const std::size_t start = message.find(opening);
  if (start == std::string_view::npos) return {};
  message.remove_prefix(start + opening.size());
  const auto sizes = split(message.substr(0, message.find_first_of("()")), ',');
  const std::string_view name = axis < sizes.size() ? trim(sizes[axis]) : "";
  const bool plain = std::ranges::all_of(name, [](unsigned char each) { return std::isalnum(each) || each == '_'; });
  return std::string(plain ? name : "");
}

class Tracer {
 public:
  explicit Tracer(Bytes executable) : values_(1) {
    TvmStream stream(executable);
    const auto magic = stream.read<std::uint64_t>();
    if (magic != first_magic && magic != magic_with_scopes) {
      fail(ErrorKind::file, "the Relax bytecode is damaged, or from a TVM that is too new: it begins with {:#x}",
           magic);
    }
    stream.text();
    for (std::size_t left = stream.count(52); left > 0; --left) functions_.push_back(read_function(stream));
    for (std::size_t left = magic == magic_with_scopes ? stream.count(16) : 0; left > 0; --left) {
      stream.take(8);
      stream.text();
    }
    constant_count_ = stream.count(8);
    for (std::size_t i = 0; i < constant_count_; ++i) values_.push_back(read_constant(stream));
    offsets_ = stream.integers();
    code_ = stream.integers();
    steps_left_ = 8 * code_.size();
  }

  std::vector<RelaxFunction> trace_all() {
    std::vector<RelaxFunction> traced;
    for (const FunctionRecord& function : functions_) {
      if (function.kind != external_function) traced.push_back(trace(function));
    }
    return traced;
  }

 private:
  static constexpr std::size_t unknown = 0;  // its place in `values_`; the constants follow

  static FunctionRecord read_function(TvmStream& stream) {
    FunctionRecord function{.kind = stream.read<std::int32_t>(), .name = stream.text(), .start = stream.read<Word>()};
    stream.take(3 * sizeof(Word));
    function.parameters = stream.texts();
    return function;
  }

  static RegisterValue read_constant(TvmStream& stream) {
    const auto kind = stream.read<std::int32_t>();
    if (kind == text) return {.text = stream.text()};
    if (kind == data_type) return {.dtype = to_dtype(stream.read<dlpack::DataType>())};
    if (kind == shape) {
      Shape sizes = stream.integers();
      return sizes.size() <= max_rank ? RegisterValue{.shape = std::move(sizes)} : RegisterValue{};
    }
    if (kind == tensor) {
      const TvmWeight weight = stream.tensor();
      return {.dtype = to_dtype(weight.type), .shape = weight.shape};
    }
    if (kind != integer && kind != real) fail(ErrorKind::file, "the bytecode has a constant of unknown kind {}", kind);
    stream.take(8);
    return {};
  }

  template <class Item>
  const Item& at(const std::vector<Item>& items, std::uint64_t index) {
    if (index >= items.size()) fail(ErrorKind::file, "the Relax bytecode is damaged: an index is out of range");
    return items[index];
  }

  /// Sound code is read once. Functions that overlap, or tuples that repeat each other, could take for ever.
  void step() {
    if (steps_left_-- == 0) fail(ErrorKind::file, "the Relax bytecode is damaged: its parts overlap");
  }

  RelaxFunction trace(const FunctionRecord& record) {
    values_.resize(1 + constant_count_);
    registers_.clear();
    symbol_names_.clear();
    branches_ = false;
    kernels_ = RelaxFunction::Kernels{};
    const std::size_t first_parameter = values_.size();
    for (std::size_t i = 0; i < record.parameters.size(); ++i) registers_[i] = add({});
    const std::size_t result = record.kind == bytecode_function ? follow(record.start) : unknown;

    RelaxFunction function{
        .name = std::string(record.name), .outputs = std::vector<TensorInfo>{}, .branches = branches_};
    if (record.kind == bytecode_function && !branches_) function.kernels = kernels_;
    for (std::size_t i = 0; i < record.parameters.size(); ++i) {
      function.parameters.push_back({std::string(record.parameters[i]), tensor_info(first_parameter + i)});
    }
    for (std::vector<std::size_t> pending{result}; !pending.empty();) {
      const std::size_t value = pending.back();
      pending.pop_back();
      if (const auto& items = values_[value].items) {
        std::ranges::for_each(*items, [&](std::size_t) { step(); });
        pending.insert(pending.end(), items->rbegin(), items->rend());
        continue;
      }
      function.returns_parameter |= value >= first_parameter && value < first_parameter + record.parameters.size();
      if (!tensor_info(value)) function.outputs.reset();
      if (function.outputs) function.outputs->push_back(*tensor_info(value));
    }
    return function;
  }

  /// The value that the function returns, or `unknown` if it branches first.
  std::size_t follow(std::uint64_t instruction) {
    for (;; ++instruction) {
      step();
      const std::uint64_t start = at(offsets_, instruction);
      if (at(code_, start) == return_value) return registers_[at(code_, start + 1)];
      branches_ = at(code_, start) != call;
      if (branches_) return unknown;
      std::vector<Word> arguments;
      for (Word i = 0; i < at(code_, start + 3); ++i) {
        step();
        arguments.push_back(at(code_, start + 4 + i));
      }
      const FunctionRecord& callee = at(functions_, at(code_, start + 2));
      std::string_view name = callee.name;
      constexpr std::string_view prefix = "vm.builtin.";
      name = name.starts_with(prefix) ? name.substr(prefix.size()) : "";
      count_call(callee, name, arguments);
      const std::size_t result = evaluate(name, arguments);
      registers_[at(code_, start + 1)] = result;
    }
  }

  /// A kernel's last tensors are its results, which the function has allocated where the kernel runs.
  void count_call(const FunctionRecord& callee, std::string_view builtin, const std::vector<Word>& arguments) {
    if (callee.kind != external_function || builtin == "invoke_closure" || builtin.starts_with("cuda_graph")) {
      kernels_.reset();
    }
    if (!kernels_ || (!builtin.empty() && builtin != "call_tir_dyn") || callee.name.starts_with("shape_func")) return;
    std::optional<Word> device;
    for (const Word argument : arguments) {
      if (const auto& place = values_[value_of(argument)].device) device = place;
    }
    if (!device) return kernels_.reset();
    ++(device == 0 ? kernels_->on_first_device : kernels_->on_host);
  }

  std::size_t evaluate(std::string_view builtin, const std::vector<Word>& arguments) {
    const auto argument = [&](std::size_t i) -> const RegisterValue& { return values_[value_of(at(arguments, i))]; };
    if (builtin == "alloc_storage") return add({.device = number(at(arguments, 2))});
    if (builtin == "alloc_tensor") return add_tensor(argument(3).dtype, argument(2), argument(0).device);
    if (builtin == "reshape") return add_tensor(argument(0).dtype, argument(1), argument(0).device);
    if (builtin == "copy" || builtin == "to_device" || builtin == "ensure_zero_offset") {
      return value_of(at(arguments, 0));
    }
    if (builtin == "make_shape") return make_shape(arguments);
    if (builtin == "make_tuple") {
      std::vector<std::size_t> items(arguments.size());
      std::ranges::transform(arguments, items.begin(), [&](Word each) { return value_of(each); });
      return add({.items = std::move(items)});
    }
    if (builtin == "tuple_getitem" && argument(0).items) return at(*argument(0).items, number(at(arguments, 1)));
    if (builtin == "check_tensor_info") check_tensor(arguments);
    if (builtin == "match_shape") match_shape(arguments);
    return add({});
  }

  /// (heap, rank, then for each axis 0 and a size, or 1 and a slot)
  std::size_t make_shape(const std::vector<Word>& arguments) {
    const std::uint64_t rank = number(at(arguments, 1));
    if (rank > max_rank) return unknown;
    RegisterValue made{.shape = Shape(rank, open_size)};
    for (std::size_t axis = 0; axis < rank; ++axis) set_size(made, axis, arguments, 2 + 2 * axis);
    return add(std::move(made));
  }

  /// (value, rank or -1, type if it has one, message)
  void check_tensor(const std::vector<Word>& arguments) {
    const std::size_t checked = value_of(at(arguments, 0));
    const std::uint64_t rank = number(at(arguments, 1));
    if (checked <= constant_count_) return;
    if (arguments.size() == 4) values_[checked].dtype = values_[value_of(arguments[2])].dtype;
    if (!values_[checked].shape && rank <= max_rank) values_[checked].shape = Shape(rank, open_size);
  }

  /// (value, heap, rank, then for each axis a MatchCode and a size or slot, message)
  void match_shape(const std::vector<Word>& arguments) {
    const std::size_t checked = value_of(at(arguments, 0));
    RegisterValue& value = values_[checked];
    if (checked <= constant_count_ || !value.shape || std::ssize(*value.shape) != number(at(arguments, 2))) return;
    for (std::size_t axis = 0; axis < value.shape->size(); ++axis) {
      if ((*value.shape)[axis] != open_size || number(at(arguments, 3 + 2 * axis)) == unchecked) continue;
      set_size(value, axis, arguments, 3 + 2 * axis);
      const std::string_view message = values_[value_of(arguments.back())].text;
      if (value.symbols.contains(axis) && message.substr(0, 512).find("loc=param") != std::string_view::npos) {
        symbol_names_.try_emplace(value.symbols[axis], symbol_name(message, axis));
      }
    }
  }

  void set_size(RegisterValue& value, std::size_t axis, const std::vector<Word>& arguments, std::size_t pair) {
    const Word size_or_slot = number(at(arguments, pair + 1));
    if (number(arguments[pair]) == equals_number) {
      (*value.shape)[axis] = size_or_slot;
    } else {
      value.symbols[axis] = size_or_slot;
    }
  }

  std::optional<TensorInfo> tensor_info(std::size_t index) {
    const RegisterValue& value = values_[index];
    if (!value.dtype) return std::nullopt;
    TensorInfo info{
        .dtype = *value.dtype, .shape = value.shape.value_or(Shape{}), .rank_known = value.shape.has_value()};
    Shape least = info.shape;
    std::ranges::replace(least, open_size, 1);
    element_count(least);
    for (const auto& [axis, slot] : value.symbols) {
      if (symbol_names_[slot].empty()) continue;
      info.dim_names.resize(info.shape.size());
      info.dim_names[axis] = symbol_names_[slot];
    }
    return info;
  }

  /// An argument has its kind in the top byte, over a signed number.
  static Word number(Word argument) { return argument << 8 >> 8; }

  std::size_t value_of(Word argument) {
    const std::uint64_t index = number(argument);
    if (argument >> 56 == in_register) return registers_[number(argument)];
    return argument >> 56 == in_constant && index < constant_count_ ? 1 + index : unknown;
  }

  std::size_t add(RegisterValue value) {
    values_.push_back(std::move(value));
    return values_.size() - 1;
  }

  std::size_t add_tensor(std::optional<DType> dtype, const RegisterValue& sizes, std::optional<Word> device) {
    return add({.dtype = dtype, .shape = sizes.shape, .symbols = sizes.symbols, .device = device});
  }

  std::vector<FunctionRecord> functions_;
  std::size_t constant_count_ = 0;
  std::vector<Word> offsets_;
  std::vector<Word> code_;
  std::size_t steps_left_ = 0;

  std::vector<RegisterValue> values_;
  std::map<Word, std::size_t> registers_;
  std::map<Word, std::string> symbol_names_;
  bool branches_ = false;
  std::optional<RelaxFunction::Kernels> kernels_;
};

}  // namespace

std::vector<RelaxFunction> read_relax_functions(Bytes executable) { return Tracer(executable).trace_all(); }

}  // namespace inferometer
