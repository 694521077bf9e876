#include "adapters/python/session.hpp"

#include "adapters/python/messages.hpp"
#include "core/errors.hpp"

namespace inferometer::python {
namespace {

class DriverSession final : public RuntimeSession, private LayerTap {
 public:
  DriverSession(const Object& driver_class, const Request& request, LoadLog& log) : log_(log) {
    const std::string phase(driver_class["load_phase"]["encode"]().bytes());
    const Object host = log.time(phase, [&] {
      return Object::import("inferometer_host")["Host"]({driver_class, Object(write_request(request))});
    });
    const Json described = host["describe"]().json();
    inputs_ = read_tensors(described["inputs"], "input");
    if (const Json* outputs = described.find("outputs")) outputs_ = read_tensors(*outputs, "output");
    if (const Json* parameters = described.find("parameters")) {
      parameters_ = read_parameters(*parameters);
      parameters_->channels_first = described["channels_first"].flag();
    }
    overwrites_inputs_ = described["overwrites_inputs"].flag();
    if (const Json* stream = described.find("cuda_stream")) cuda_stream_ = reinterpret_cast<void*>(stream->integer());
    shows_layers_ = described["shows_layers"].flag();
    prepares_ = described["prepares"].flag();
    objects_.emplace(host, host["driver"], host["write_input"]);
    if (Object wait = objects_->driver["wait"]; wait.is_true()) objects_->wait = std::move(wait);
    take_notices();
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): only the first Lock of a process can throw.
  ~DriverSession() override {
    const Lock lock;
    objects_.reset();
  }

  std::vector<TensorInfo> inputs() const override { return inputs_; }

  std::vector<TensorInfo> outputs() const override {
    if (outputs_ || !objects_->returned) return outputs_.value_or(std::vector<TensorInfo>());
    const Lock lock;
    return read_tensors(objects_->host["describe_returned"]({objects_->returned}).json(), "output");
  }

  Unknowns unknowns() const override {
    if (outputs_ || !objects_->returned) return {parameters_, !outputs_};
    const Lock lock;
    return {parameters_, true, objects_->host["returns_by_position"]({objects_->returned}).is_true()};
  }

  void prepare(std::span<const Shape> shapes) override {
    const Lock lock;
    forget_last_run();
    const auto resize = [&] { objects_->host["prepare"]({Object(write_shapes(shapes))}); };
    prepares_ ? log_.time("compile", resize) : resize();
    // A later `prepare` may be timed, so its notices wait for the run.
    if (!std::exchange(has_prepared_, true)) take_notices();
    if (inputs_.empty()) objects_->run = objects_->driver["run"];
  }

  void write_input(std::size_t index, const Tensor& tensor) override {
    const Lock lock;
    forget_last_run();
    objects_->write_input({Object(index), tensor.dtype() == DType::string ? Object(write_strings(tensor.strings()))
                                                                          : Object::view_of(tensor.bytes())});
    objects_->run = objects_->driver["run"];
  }

  void restore_input(std::size_t index, const Tensor& tensor) override {
    const Lock lock;
    if (!objects_->driver["restore_input"]({Object(index)}).is_true()) return write_input(index, tensor);
    forget_last_run();
    objects_->run = objects_->driver["run"];
  }

  void finish_uploads() override {
    if (asynchronous()) wait();
  }

  bool overwrites_inputs() const override { return overwrites_inputs_; }

  bool keeps_state() const override {
    const Lock lock;
    return objects_->host["keeps_state"]().is_true();
  }

  bool reset_state() override {
    const Lock lock;
    forget_last_run();
    return objects_->host["reset_state"]().is_true();
  }

  // Freeing the last result is a part of the work, as it is in a loop of the user's own.
  void launch() override {
    const Lock lock;
    forget_last_run();
    objects_->returned = Object();
    objects_->returned = objects_->run();
  }

  void wait() override {
    const Lock lock;
    objects_->wait();
  }

  bool asynchronous() const override { return static_cast<bool>(objects_->wait); }
  std::optional<void*> cuda_stream() const override { return cuda_stream_; }

  void read_output(std::size_t index, Tensor& tensor) override {
    const Lock lock;
    if (!has_taken_outputs_) objects_->host["take_outputs"]({objects_->returned});
    has_taken_outputs_ = true;
    copy_taken(index, outputs_ ? (*outputs_)[index].name : "", tensor);
  }

  bool shows_layers() const override { return shows_layers_; }
  LayerTap* layer_tap() override { return this; }

  std::vector<Layer> list_layers() override {
    const Lock lock;
    const Json listed = objects_->host["list_layers"]().json();
    std::vector<Layer> layers;
    for (const Json& each : listed.items()) {
      layers.push_back(
          {.name = each["name"].text(), .op = each["operator"].text(), .elements = each["elements"].count()});
      for (const Json& source : each["sources"].items()) layers.back().sources.push_back(source.count());
      for (const Json& output : each["outputs"].items()) layers.back().outputs.push_back(output.text());
    }
    return layers;
  }

  std::optional<Tensor> read_layer(const std::string& name) override {
    const Lock lock;
    forget_last_run();
    if (!objects_->host["take_layer"]({Object(Json(name))}).is_true()) return std::nullopt;
    Tensor tensor;
    copy_taken(0, name, tensor);
    return tensor;
  }

  void after_first_run() override {
    const Lock lock;
    take_notices();
  }

  ReadBack read_back() const override {
    const Lock lock;
    return read_read_back(objects_->host["read_back"]().json());
  }

 private:
  /// They are together so that the destructor can release them under the lock.
  struct Objects {
    Object host;
    Object driver;
    Object write_input;
    Object wait;
    Object run;
    Object returned;
  };

  /// Copies one of the arrays that the host has taken.
  void copy_taken(std::size_t index, const std::string& name, Tensor& tensor) const {
    const Object& host = objects_->host;
    const std::vector<std::string> header = split(host["output_header"]({Object(index)}).bytes(), ' ');
    Shape shape;
    for (const std::string& size : std::span(header).subspan(1)) shape.push_back(*parse_number<std::int64_t>(size));
    tensor.reset(read_dtype(header[0], "output", name), shape);
    if (!tensor.bytes().empty()) host["copy_output"]({Object(index), Object::writable_view_of(tensor.bytes())});
    for (std::size_t i = 0; i < tensor.strings().size(); ++i) {
      tensor.strings()[i] = host["output_string"]({Object(index), Object(i)}).bytes();
    }
  }

  /// The arrays that were read may be views of the runtime's memory.
  void forget_last_run() {
    if (std::exchange(has_taken_outputs_, false)) objects_->host["drop_outputs"]();
  }

  void take_notices() {
    const Json notices = objects_->host["take_notices"]().json();
    for (const Json& each : notices.items()) log_.notice(each.items().front().text(), each.items().back().text());
  }

  LoadLog& log_;
  std::optional<Objects> objects_;
  std::vector<TensorInfo> inputs_;
  std::optional<std::vector<TensorInfo>> outputs_;
  std::optional<Parameters> parameters_;
  bool overwrites_inputs_ = false;
  bool prepares_ = false;
  bool shows_layers_ = false;
  std::optional<void*> cuda_stream_;
  bool has_prepared_ = false;
  bool has_taken_outputs_ = false;
};

}  // namespace

std::unique_ptr<RuntimeSession> open_session(const Object& driver_class, const Request& request, LoadLog& log) {
  return std::make_unique<DriverSession>(driver_class, request, log);
}

}  // namespace inferometer::python
