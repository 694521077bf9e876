#include "worker/hosted_subject.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "adapters/resolve.hpp"
#include "core/cpus.hpp"
#include "core/elements.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "core/subprocess.hpp"
#include "measure/libraries.hpp"
#include "measure/page_cache.hpp"
#include "measure/placement.hpp"
#include "runtime/denormals.hpp"
#include "runtime/wheel.hpp"

namespace inferometer {
namespace {

/// A tensor's record, shape and padding, which add up over a thousand small cases.
constexpr std::size_t tensor_overhead = sizeof(Tensor) + 160;

void check_dumps(const Instruments& instruments, const RuntimeSpec& runtime) {
  for (const auto& [kind, path] : instruments.dumps) {
    if (std::ranges::count(runtime.dumps, kind) == 0)
      fail(ErrorKind::unavailable, "{} writes no {}", runtime.name, kind);
  }
}

std::vector<fs::path> paths_of(const Model& model) {
  std::vector<fs::path> paths;
  paths.reserve(model.files.size());
  for (const ModelFile& file : model.files) paths.push_back(file.path);
  return paths;
}

std::uint64_t count_nans(const Tensor& tensor) {
  std::array<double, 1024> buffer{};
  std::uint64_t nans = 0;
  for (std::size_t first = 0, count = value_count(tensor); first < count; first += buffer.size()) {
    const auto values = std::span(buffer).first(std::min(buffer.size(), count - first));
    read_elements(tensor, first, values);
    nans += std::ranges::count_if(values, [](double value) { return std::isnan(value); });
  }
  return nans;
}

}  // namespace

HostedSubject::HostedSubject(const LoadOrder& order)
    : threads_(order.cpus.size()), bind_(order.bind), own_files_(mapped_files()), instances_(order.cpus.size()) {
  if (order.is_lean) return_freed_blocks_at_once();
  threads_.together([&](std::size_t i) {
    if (!order.cpus[i].empty()) pin_to(order.cpus[i]);
    instances_[i] = std::make_unique<Instance>();
  });
  Resolved resolved = resolve(order.subject);
  if (is_wheel(order.subject.library)) wheel_ = fs::canonical(order.subject.library);
  check_dumps(order.instruments, resolved.runtime->spec());
  resolved.request.instruments = order.instruments;
  resolved.request.description = order.description;
  resolved.request.generates = order.generation.has_value();
  if (order.instruments.layers && can_rewrite(resolved.request.model)) copy_.emplace(resolved.request);
  resolved.request.model.cases.clear();  // the parent feeds them
  // Only now, since validating has read the model. A small model's share would be lost in the runtime's.
  if (order.uncache) {
    still_cached_ =
        std::max(drop_from_page_cache(paths_of(resolved.request.model)), drop_from_page_cache(*order.uncache));
  }

  memory_.emplace();
  const auto note_phase = [this](const std::string& phase) {
    if (!has_run_) memory_->note_step(phase);
  };
  threads_.in_turn([&](std::size_t i) { instances_[i]->load(*resolved.runtime, resolved.request, order, note_phase); });
  memory_->note_peak();
}

Signature HostedSubject::signature() {
  const RuntimeSession& session = model().session();
  const Unknowns unknowns = session.unknowns();
  const Device& device = model().request().device;
  auto cuda = device.kind == "cuda" ? describe_cuda_device(device) : std::nullopt;
  return {model().inputs(),
          unknowns.outputs ? session.outputs() : instances_[0]->workload().outputs(),
          session.entries(),
          unknowns,
          model().keeps_state() || session.keeps_state(),
          std::move(cuda),
          can_rewrite(model().request().model) || session.shows_layers()};
}

void HostedSubject::hold(const HoldOptions& options, const std::function<std::vector<CaseInputs>()>& receive) {
  const std::vector<CaseInputs> still_bound = bind_ ? std::move(cases_) : std::vector<CaseInputs>();
  cases_.clear();
  cases_ = receive();
  count_harness();
  threads_.in_turn([&](std::size_t i) { instances_[i]->hold(cases_, options); });
}

std::vector<const Block*> HostedSubject::run(std::span<const InstanceRequest> requests) {
  DenormalScope::always_flush = requests[0].request.flush_denormals;
  return run_together([&](std::size_t i) {
    return requests[i].request.max_runs == 0 ? nullptr : &instances_[i]->run(requests[i].request, requests[i].steps);
  });
}

std::vector<const Block*> HostedSubject::serve(const Arrivals& arrivals) {
  DenormalScope::always_flush = false;
  // The clock starts once the instances are awake.
  std::optional<ArrivalQueue> queue;
  std::once_flag started;
  return run_together([&](std::size_t i) {
    std::call_once(started, [&] { queue.emplace(&arrivals); });
    return &instances_[i]->serve(*queue, arrivals.free_at[i]);
  });
}

std::vector<const Block*> HostedSubject::run_together(const std::function<Block*(std::size_t)>& step) {
  std::vector<Block*> blocks(instances_.size());
  const Nanoseconds cpu_before = process_cpu_time();
  threads_.together([&](std::size_t i) {
    blocks[i] = step(i);
    if (blocks[i] != nullptr) blocks[i]->instance = i;
  });
  // The loop's own reading is closer round the runs, but those of several overlap.
  Nanoseconds cpu = blocks.size() == 1 ? blocks[0]->cpu : process_cpu_time() - cpu_before;
  std::erase(blocks, nullptr);

  const Clock::time_point start = std::ranges::min(blocks, {}, &Block::start)->start;
  Nanoseconds span{};
  double runs = 0;
  for (const Block* block : blocks) {
    span = std::max(span, block->start + block->wall - start);
    cpu -= std::min(cpu, block->spun + block->set_up);
    runs += static_cast<double>(block->samples.size());
  }
  for (Block* block : blocks) {
    const double share = static_cast<double>(block->samples.size()) / runs;
    block->cpu = std::chrono::round<Nanoseconds>(cpu * share);
    block->span = std::chrono::round<Nanoseconds>(span * share);
  }
  count_harness();
  if (!std::exchange(has_run_, true)) memory_->note_step("first_run");
  return {blocks.begin(), blocks.end()};
}

void HostedSubject::plan_generation(const GenerationSize& size) {
  threads_.in_turn([&](std::size_t i) { instances_[i]->generation().plan(size); });
}

ModelWorkload& HostedSubject::workload_with_outputs() {
  const auto found = std::ranges::find_if(instances_, &Instance::has_outputs);
  if (found == instances_.end()) fail(ErrorKind::usage, "there are no outputs, since the model has not run");
  return (*found)->workload();
}

std::vector<Tensor> HostedSubject::read_outputs() {
  const std::vector<TensorInfo> infos = signature().outputs;
  std::vector<Tensor> outputs;
  for (std::size_t i = 0; i < infos.size(); ++i) {
    if (!copy_ || !copy_->has_added(infos[i].name)) workload_with_outputs().read_output(i, outputs.emplace_back());
  }
  return outputs;
}

LayerTap& HostedSubject::layer_tap() {
  if (!copy_) return *model().session().layer_tap();
  std::size_t elements = 0;
  for (const Tensor& input : cases_.at(0)) elements += input.size();
  copy_->attach(model().session(), elements);
  return *copy_;
}

std::vector<OutputFacts> HostedSubject::list_outputs() {
  std::vector<OutputFacts> facts;
  for (const TensorInfo& info : signature().outputs) {
    Tensor output;
    workload_with_outputs().read_output(facts.size(), output);
    facts.push_back({as_held(info, output), count_nans(output)});
  }
  return facts;
}

Status HostedSubject::status() {
  Status status{.still_cached = still_cached_};
  status.phases = model().log().phases();
  status.read_back = model().session().read_back();
  threads_.in_turn([&](std::size_t i) {
    const LoadLog& log = instances_[i]->model().log();
    InstanceStatus& instance = status.instances.emplace_back(allowed_cpus());
    for (const LoadPhase& phase : log.phases()) instance.load_time += phase.time;
    for (const Notice& notice : log.notices()) add_notice(status.notices, notice);
  });
  if (const auto unbound = instances_[0]->workload().unbound(); !unbound.empty()) {
    status.notices.push_back(
        {"not_bound", format("the runtime cannot work in our memory for {}, so it is copied.", join(unbound))});
  }
  if (!descendants_of(getpid()).empty()) {
    status.notices.push_back(
        {"helper_processes",
         "the model has started processes of its own, which share its cores. Their CPU time is not "
         "counted, and their memory only as it is after the runs."});
  }
  for (const fs::path& path : mapped_files()) {
    if (!own_files_.contains(path)) status.runtime_files.push_back(path);
  }
  status.libraries = loaded_libraries(paths_of(model().request().model));
  // Another wheel at that path would go to another folder, and leave every library here as it is.
  if (!wheel_.empty()) status.libraries.push_back(wheel_);
  return status;
}

Memory HostedSubject::memory() { return memory_->read(paths_of(model().request().model)); }

Nanoseconds HostedSubject::unload() {
  Nanoseconds first{};
  threads_.in_turn([&](std::size_t i) {
    const auto start = Clock::now();
    instances_[i]->unload();
    if (i == 0) first = Clock::now() - start;
  });
  return first;
}

void HostedSubject::count_harness() {
  std::uint64_t bytes = 0;
  for (const CaseInputs& inputs : cases_) {
    for (const Tensor& tensor : inputs) bytes += tensor.bytes().size() + tensor_overhead;
  }
  for (const auto& instance : instances_) bytes += instance->workload().harness_bytes();
  memory_->set_harness_bytes(bytes);
}

}  // namespace inferometer
