#include "fake_machine.hpp"

#include <unistd.h>

#include <fstream>
#include <numeric>

#include "core/text.hpp"
#include "study/capacity.hpp"
#include "study/run.hpp"
#include "study/tune.hpp"

namespace inferometer::fake {
namespace {

using namespace std::string_view_literals;

/// An ONNX model with one Identity from x f32[1] to y. A study reads its subject's file before it starts a target.
constexpr std::string_view identity_model =
    "\010\010\072\072\012\020\012\001x\022\001y\042\010Identity\022\004testZ\017\012\001x\022\012\012\010\010\001\022\004\012\002\010\001b\017\012\001y\022\012\012\010\010\001\022\004\012\002\010\001B\004\012\000\020\021"sv;

/// The same, from x f32[batch,1] to y f32[1].
constexpr std::string_view batched_model =
    "\010\010\072\103\012\020\012\001x\022\001y\042\010Identity\022\004testZ\030\012\001x\022\023\012\021\010\001\022\015\012\007\022\005batch\012\002\010\001b\017\012\001y\022\012\012\010\010\001\022\004\012\002\010\001B\004\012\000\020\021"sv;

/// An ONNX decoder with one layer of cache and two logits. It only has to be read as one.
constexpr std::string_view decoder_model =
    "\010\010\072\220\003\012\060\012\025past_key_values.\060.key\022\015present.\060.key\042\010Identity\012\064\012"
    "\027past_key_values.\060.value\022\017present.\060.value\042\010Identity\012\044\012\011input_ids\022\006logi"
    "ts\042\004Cast\052\011\012\002to\030\001\240\001\002\022\001gZ\035\012\011input_ids\022\020\012\016\010\007\022"
    "\012\012\003\022\001b\012\003\022\001sZ\061\012\025past_key_values.\060.key\022\030\012\026\010\001\022\022\012"
    "\003\022\001b\012\002\010\001\012\003\022\001p\012\002\010\001Z\063\012\027past_key_values.\060.value\022\030"
    "\012\026\010\001\022\022\012\003\022\001b\012\002\010\001\012\003\022\001p\012\002\010\001b\036\012\006logits"
    "\022\024\012\022\010\001\022\016\012\003\022\001b\012\003\022\001s\012\002\010\002b\051\012\015present.\060.k"
    "ey\022\030\012\026\010\001\022\022\012\003\022\001b\012\002\010\001\012\003\022\001p\012\002\010\001b\053\012"
    "\017present.\060.value\022\030\012\026\010\001\022\022\012\003\022\001b\012\002\010\001\012\003\022\001p\012\002"
    "\010\001B\004\012\000\020\021"sv;

/// What the targets of one study share.
struct World {
  std::vector<Script> scripts;
  std::map<std::size_t, std::size_t> processes;  ///< How many each script has had.
  bool has_batch = false;
  Nanoseconds now{};
};

class FakeTarget final : public Target {
 public:
  explicit FakeTarget(World& world) : world_(world) {}

  Signature load(const LoadOrder& order) override {
    order_ = order;
    const std::size_t index = order.subject.model.stem().string()[0] - 'A';
    script_ = world_.scripts.at(index);
    process_ = ++world_.processes[index];
    world_.now += from_ms(script_.load_ms);
    if (order.generation) {
      plan_generation(*order.generation);
      return {.inputs = {{"input_ids", DType::int64, {1, open_size}, {"", "prompt-tokens"}}},
              .outputs = {output_info_}};
    }
    if (world_.has_batch)
      return {.inputs = {{"x", DType::float32, {open_size, 1}, {"batch", ""}}},
              .outputs = {{.name = "y", .shape = {open_size}}}};
    return {.inputs = {{.name = "x", .shape = {1}}}, .outputs = {output_info_}};
  }

  void hold(const std::vector<std::vector<const Tensor*>>& cases, const HoldOptions& options) override {
    inputs_.clear();
    for (const auto& each : cases) inputs_.push_back(each[0]->values<float>()[0]);
    last_tensor_ = *cases[0].back();
    if (options.staged) slot_ = options.staged->slot;
  }

  std::uint64_t play(std::span<const Step> steps, BlockRequest request, const Take& take) override {
    if (!steps.empty()) request.min_runs = request.max_runs = steps.size();
    std::vector<Block> blocks(order_.cpus.size());
    for (Block& block : blocks) {
      do {
        const bool is_watched = request.watch_after && block.samples.size() >= *request.watch_after;
        const Nanoseconds queued = block.queued;
        block.wall += request.pause;
        run_once(block, steps.empty() ? Step{} : steps[block.samples.size()], {}, request.flush_denormals);
        if (is_watched) block.lost += block.queued - queued;
      } while (!request.is_met(block.samples.size(), block.wall));
    }
    finish(blocks);
    for (const Block& block : blocks) take(block);
    return std::ranges::min(blocks, {}, [](const Block& block) { return block.samples.size(); }).samples.size();
  }

  std::vector<Block> serve(const Arrivals& arrivals) override {
    std::vector<Block> blocks;
    blocks.reserve(arrivals.free_at.size());
    for (const Nanoseconds free_at : arrivals.free_at) blocks.push_back({.wall = free_at});
    for (std::size_t i = 0; i < arrivals.times.size(); ++i) {
      Block& first_free = *std::ranges::min_element(blocks, {}, &Block::wall);
      if (i != 0 && first_free.wall >= arrivals.max_time) break;
      first_free.wall = std::max(first_free.wall, arrivals.times[i]);
      run_once(first_free, arrivals.steps[i], first_free.wall - arrivals.times[i], false);
    }
    finish(blocks);
    return blocks;
  }

  std::vector<Tensor> read_outputs() override {
    if (order_.generation) return {Tensor(DType::int64, {1, later_tokens_ + 1})};
    Tensor output(DType::float32, {world_.has_batch ? last_tensor_.shape()[0] : 1});
    for (std::size_t item = 0; item < output.size(); ++item)
      output.values<float>()[item] = offset_ + (world_.has_batch ? last_tensor_.values<float>()[item] : input_);
    return {output};
  }
  std::vector<Layer> list_layers() override { return {}; }
  std::optional<Tensor> read_layer(const std::string& /*name*/) override { return std::nullopt; }
  std::vector<OutputFacts> list_outputs() override { return {{output_info_}}; }
  std::vector<ProfiledRun> end_profile() override { return {}; }
  Health health() override { return {allocated_bytes_, script_.meets_denormals}; }
  Status status() override {
    Status status{.phases = {{"compile", from_ms(script_.load_ms)}},
                  .read_back = {.lacks_instructions = script_.lacks_instructions}};
    for (const auto& cpus : order_.cpus) status.instances.push_back({cpus});
    return status;
  }
  Memory memory() override { return {}; }
  void plan_generation(const GenerationSize& size) override { later_tokens_ = size.new_tokens - 1; }
  Logits next_logits(std::optional<std::int64_t> /*token*/) override { return {script_.logits, from_ms(1)}; }
  std::vector<std::int64_t> tokenize(const std::string& /*text*/) override { return {}; }
  std::string detokenize(const std::vector<std::int64_t>& /*tokens*/) override { return {}; }
  Signature signature() override { return {}; }
  Nanoseconds unload() override { return {}; }
  void freeze() override {}

 private:
  void run_once(Block& block, Step step, Nanoseconds waited, bool flushes) {
    if (step.slot != Step::same_case) slot_ = step.slot;
    const Run run{order_.subject, process_, ++runs_, inputs_.at(slot_), flushes, to_ms(world_.now + block.wall),
                  last_tensor_};
    const Nanoseconds step_time = from_ms(script_.token_ms(run));
    block.steps_ns.insert(block.steps_ns.end(), later_tokens_, step_time.count());
    const Nanoseconds work = from_ms(script_.ms(run)) + step_time * later_tokens_;
    const Nanoseconds queued = from_ms(script_.waiting_ms(run));
    input_ = run.input;
    offset_ = static_cast<float>(script_.output_offset(run));
    allocated_bytes_ = std::llround(script_.allocated_bytes(run));
    const std::int64_t total = (waited + work + queued).count();
    block.samples.push_back({total - step_time.count() * later_tokens_, total, waited.count(), slot_});
    block.wall += work + queued;
    block.queued += queued;
    block.thread_cpu += work;
  }

  /// The instances ran side by side, so the clock moves on by the longest of their times.
  void finish(std::vector<Block>& blocks) {
    const Nanoseconds span = std::ranges::max_element(blocks, {}, &Block::wall)->wall;
    world_.now += span;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      blocks[i].instance = i;
      blocks[i].span = span / std::ssize(blocks);
      blocks[i].cpu = script_.spins ? blocks[i].wall : blocks[i].thread_cpu;
    }
  }

  World& world_;
  TensorInfo output_info_{.name = "y", .shape = {1}};
  LoadOrder order_;
  Script script_;
  std::size_t process_ = 0;
  std::uint64_t runs_ = 0;
  std::vector<float> inputs_;
  std::uint32_t slot_ = 0;
  Tensor last_tensor_;
  std::int64_t later_tokens_ = 0;
  float input_ = 0;  ///< Of the last run, like the next.
  float offset_ = 0;
  std::int64_t allocated_bytes_ = 0;
};

std::map<std::string, std::map<std::string, std::size_t>> last_timed_runs;

/// The arguments of one study, with its files in a folder that also stands for the machine's empty "/".
struct StudyArguments {
  StudyArguments(const std::vector<Script>& scripts, const Options& options, bool has_batch = false)
      : world{.scripts = scripts, .has_batch = has_batch} {
    fs::create_directories(folder);
    for (std::size_t i = 0; i < scripts.size(); ++i) {
      const std::string label(1, static_cast<char>('A' + i));
      const fs::path model = folder / (label + ".onnx");
      std::ofstream(model) << (options.new_tokens ? decoder_model : has_batch ? batched_model : identity_model);
      // Nothing opens the library, so any file will do.
      job.subjects.push_back({.label = label,
                              .subject = {.model = model, .library = model, .options = options.options},
                              .state = options.is_stream ? "keep" : "",
                              .new_tokens = options.new_tokens,
                              .prefers_one_call = false,
                              .instances = options.instances});
    }
    if (!options.cases.empty()) {
      std::ofstream table(job.data.cases.emplace_back(folder / "cases.csv"));
      table << "x\n";
      for (const float input : options.cases) table << input << '\n';
    }
    job.timing = {.time = options.time,
                  .runs = options.runs,
                  .warmup = options.warmup,
                  .processes = options.processes,
                  .pause = options.pause,
                  .rate = options.rate};
    job.margin = options.margin;
    job.gate = options.gate;
    for (const std::string& text : options.require) job.budgets.push_back(std::get<Budget>(parse_demand(text)));

    last_timed_runs.clear();
    context.on_samples = [](const SampleOrigin& origin, std::span<const Sample> samples) {
      if (origin.phase != "timed") return;
      last_timed_runs[std::string(origin.subject)][std::string(origin.case_name)] += samples.size();
    };
    Testbed& testbed = context.testbed;
    testbed.start_target = [this](const auto&...) { return std::make_unique<FakeTarget>(world); };
    testbed.now = [this] { return Clock::time_point(world.now); };
    testbed.random_seed = [seed = options.seed] { return seed; };
    testbed.usable_cpu_count = [count = std::max(options.cpus, static_cast<int>(options.instances))] { return count; };
    testbed.idlest_cpus = [](std::size_t count) {
      std::vector<int> cpus(count);
      std::iota(cpus.begin(), cpus.end(), 0);
      return cpus;
    };
    testbed.root = folder;
  }
  StudyArguments(const StudyArguments&) = delete;
  StudyArguments& operator=(const StudyArguments&) = delete;
  ~StudyArguments() {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

  fs::path folder = fs::temp_directory_path() / format("inferometer-study-{}", getpid());
  World world;
  Job job;
  StudyContext context;
};

}  // namespace

RunResult run(const Script& script, const Options& options) {
  StudyArguments with({script}, options);
  return std::get<RunResult>(inferometer::run(with.job, with.context));
}

CompareResult compare(const std::vector<Script>& scripts, const Options& options) {
  StudyArguments with(scripts, options);
  return inferometer::compare(with.job, with.context);
}

CompareResult tune(const std::vector<Script>& scripts, const Options& options) {
  StudyArguments with(scripts, options);
  return inferometer::tune_latency(with.job, with.context).result;
}

CompareResult tune_throughput(const std::vector<Script>& scripts, const Options& options) {
  StudyArguments with(scripts, options, true);
  return inferometer::tune_throughput(with.job, with.context).result;
}

CapacityResult capacity(const Script& script, LatencyBound bound, const Options& options) {
  StudyArguments with({script}, options);
  with.job.bound = bound;
  return find_capacity(with.job, with.context);
}

const std::map<std::string, std::map<std::string, std::size_t>>& timed_runs() { return last_timed_runs; }

std::string codes(const std::vector<Notice>& notices) {
  std::string all;
  for (const Notice& notice : notices) all += (all.empty() ? "" : " ") + notice.code;
  return all;
}

}  // namespace inferometer::fake
