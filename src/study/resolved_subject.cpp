#include "study/resolved_subject.hpp"

#include <algorithm>

#include "adapters/resolve.hpp"
#include "core/cpus.hpp"
#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "measure/placement.hpp"
#include "runtime/python.hpp"
#include "runtime/wheel.hpp"
#include "workload/carry.hpp"

namespace inferometer {
namespace {

SubjectRecord describe_request(const SubjectSettings& settings, const Resolved& resolved) {
  const Request& request = resolved.request;
  const Entry* entry = request.model.entry(request.entry);
  SubjectRecord record{
      .label = settings.label,
      .model = {.format = request.model.format,
                .entry = entry != nullptr ? entry->name : request.entry,
                .entry_is_a_choice = !request.entry.empty() || request.model.entries.size() > 1},
      .runtime = {.name = resolved.runtime->spec().name,
                  .library = is_wheel(settings.subject.library) ? settings.subject.library : request.library},
      .device = to_string(request.device),
      .settings = {{request.threads}, {request.precision}, {settings.cpus.empty() ? "auto" : settings.cpus}}};
  record.model.commit = settings.commit;
  record.instances = settings.instances;
  record.sizes.assign(settings.dims.begin(), settings.dims.end());
  if (settings.prompt_tokens) record.sizes.emplace_back("prompt-tokens", *settings.prompt_tokens);
  if (settings.new_tokens) record.sizes.emplace_back("new-tokens", *settings.new_tokens);
  record.through_python = resolved.runtime->spec().in_python;
  if (!request.cache.empty()) record.cache = {request.cache};
  if (settings.keeps_state() || (entry != nullptr && entry->keeps_state)) {
    record.state = settings.keeps_state() ? "keep" : "reset";
  }
  for (const ModelFile& file : request.model.files) {
    record.model.files.push_back({.role = file.role, .path = file.path, .digest = digest_of_file(file.path)});
  }
  for (const auto& [name, value] : request.options) record.settings.options[name].requested = value;
  return record;
}

std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;  // another process may be changing it
  for (fs::recursive_directory_iterator each(folder, error), end; each != end; each.increment(error)) {
    if (each->is_regular_file(error)) files.push_back(each->path());
  }
  return files;
}

/// Runs the first case. Returns its failure if other sizes might avoid that, and throws any other.
std::optional<Error> try_first_case(std::unique_ptr<Target> target, Cases& cases) try {
  feed(*target, cases, cases.load(0, false).inputs);
  target->run({});
  return std::nullopt;
} catch (const Error& error) {
  if (error.kind() != ErrorKind::usage && error.kind() != ErrorKind::runtime && error.kind() != ErrorKind::crash) throw;
  return error;
}

}  // namespace

ResolvedSubject::ResolvedSubject(SubjectSettings settings, const StudyContext& context)
    : settings_(std::move(settings)), context_(&context), worker_(context.worker) {
  int& threads = settings_.subject.threads;
  int usable = context.testbed.usable_cpu_count();
  if (!settings_.cpus.empty()) {
    cpus_ = context.testbed.select_cpus(settings_.cpus);
    usable = std::min(usable, static_cast<int>(cpus_.size()));
  }
  const int instances = static_cast<int>(settings_.instances);
  if (threads == all_threads) threads = std::max(usable / instances, 1);

  Resolved resolved = resolve(settings_.subject);
  record_ = describe_request(settings_, resolved);
  if (record_.through_python) worker_.python = interpreter_for(resolved.request.library);
  // An accelerator's driver has threads of its own, which one core would starve.
  if (cpus_.empty() && resolved.request.device.is_cpu()) cpus_wanted_ = threads * settings_.instances;
  model_ = std::move(resolved.request.model);
  if (generates()) record_.state.clear();  // every request starts from an empty cache
  notices_ = model_.notices;
  shares_cpus_ = resolved.runtime->spec().pools_threads;
  if (instances > 1 && !resolved.request.device.is_cpu()) {
    notices_.push_back(
        {"device_shared", format("the instances share {}, where most runtimes give them one queue. A run's time then "
                                 "includes the others' work, so go by the throughput.",
                                 record_.device)});
  }
  if (threads * instances > usable) {
    notices_.push_back(
        {"too_many_threads", format("{} threads share {}, so they wait for each other. {}.", threads * instances,
                                    count_of(usable, "usable CPU"),
                                    instances == 1 ? format("Use --threads {}", usable)
                                                   : format("Keep --instances times --threads at {}", usable))});
  }
  context.note(notices_);
}

void ResolvedSubject::use_cpus(std::vector<int> cpus) {
  cpus_ = std::move(cpus);
  cpus_wanted_ = 0;
}

std::unique_ptr<Target> ResolvedSubject::start(std::size_t padding) { return start(settings_.subject, padding); }

std::unique_ptr<Target> ResolvedSubject::start_aside() {
  Subject subject = settings_.subject;
  subject.cache.clear();
  return start(std::move(subject), 0);
}

std::unique_ptr<Target> ResolvedSubject::start_for_layers(LayerRequest request) {
  LoadOrder order{
      .subject = settings_.subject, .cpus = {cpus_}, .carries = settings_.carries, .description = description_};
  order.subject.cache.clear();
  order.instruments.layers = std::move(request);
  auto target = context_->testbed.start_target(worker_, record_.runtime.name, 0);
  target->load(order);
  return target;
}

std::unique_ptr<Target> ResolvedSubject::start(Subject subject, std::size_t padding, bool is_lean) {
  if (cpus_wanted_ != 0) use_cpus(context_->testbed.idlest_cpus(cpus_wanted_));
  auto cpus = shares_cpus_ ? std::vector(settings_.instances, cpus_)
                           : share_out(cpus_, settings_.instances, settings_.subject.threads);
  LoadOrder order{.subject = std::move(subject),
                  .cpus = std::move(cpus),
                  .instruments = settings_.instruments,
                  .bind = settings_.bind,
                  .carries = settings_.carries,
                  .description = description_,
                  .is_lean = is_lean};
  if (generates()) order.generation = plan_.size;
  if (cold_files_) {
    order.uncache = cold_files_;
    for (const fs::path& file : files_under(order.subject.cache)) order.uncache->push_back(file);
  }
  auto target = context_->testbed.start_target(worker_, record_.runtime.name, padding);
  signature_ = target->load(order);
  if (signature_.keeps_state && record_.state.empty() && !generates()) record_.state = "reset";
  return target;
}

void ResolvedSubject::reload_for_trial(Target& target, const Description& description) {
  context_->progress("trying " + settings_.label);
  // The first load may have changed the target's working folder.
  Subject subject = settings_.subject;
  subject.model = fs::absolute(subject.model);
  if (!subject.library.empty()) subject.library = fs::absolute(subject.library);
  for (auto& [role, path] : subject.parts) path = fs::absolute(path);
  signature_ = target.load({.subject = std::move(subject), .cpus = {cpus_}, .description = description});
}

void ResolvedSubject::describe(Description description) { description_ = std::move(description); }

void ResolvedSubject::follow(GenerationPlan plan, Target* started) {
  plan_ = std::move(plan);
  for (const Notice& notice : plan_.notices) add_notice(notices_, notice);
  if (started != nullptr) started->plan_generation(plan_.size);
}

void ResolvedSubject::note_hidden_state() {
  has_hidden_state_ = true;
  if (streams()) return;
  record_.state = "keep";
  notices_.push_back(
      {"hidden_state",
       "the same inputs gave other outputs in a second run, so the model draws random numbers or keeps "
       "state that cannot be reset. Each run goes on from the last. Pass state in and out with --carry."});
}

void ResolvedSubject::require_true_times() const {
  if (!timing_obstacle_.empty()) fail(ErrorKind::usage, "{} cannot be timed, as {}", settings_.label, timing_obstacle_);
}

bool ResolvedSubject::can_read(const DataSettings& data) const try {
  open_cases(data);
  return true;
} catch (const Error&) {
  return false;
}

Cases ResolvedSubject::open_cases(DataSettings data, const GenerationPlan& plan) const {
  for (const auto& [name, size] : settings_.dims) data.dims[name] = size;
  const Entry* entry = model_.entry(settings_.subject.entry);
  DataTarget model{.inputs = signature_.inputs,
                   .outputs = signature_.outputs,
                   .hints = entry != nullptr ? entry->hints : ValueHints{},
                   .sizes = entry != nullptr ? entry->sizes : SizeHints{},
                   .open_sizes_are_one = settings_.open_sizes_are_one,
                   .embedded_cases = model_.cases,
                   .model = settings_.subject.model};
  if (generates()) {
    data.prompts = plan.prompts;
    if (plan.random_tokens != 0) data.dims[std::string(prompt_axis)] = plan.random_tokens;
    const std::int64_t vocabulary = model_.language->vocabulary;
    model = {.inputs = signature_.inputs, .outputs = signature_.outputs};
    model.hints[std::string(prompt_input)] = {0, vocabulary - 1, format("a vocabulary of {}", vocabulary)};
  }
  if (!signature_.unknowns.any()) {
    for (const Carry& carry : parse_carries(settings_.carries, signature_.outputs, signature_.inputs))
      model.carried.push_back(carry.input);
  }
  Cases cases(data, std::move(model));
  if (has_hidden_state_ && !streams() && cases.size() > 1 && (cases.has_expected() || cases.has_labels())) {
    fail(ErrorKind::usage,
         "{} gave other outputs for the same inputs in a second run, so its cases cannot start from one state. To run "
         "them as a stream, add --state keep",
         settings_.label);
  }
  if (streams() && cases.size() == 1 && entry != nullptr && entry->state_grows) refuse_endless_growth();
  if (cases.guessed_sizes().empty()) context_->note(cases.notices());
  return cases;
}

void ResolvedSubject::settle_sizes(Cases& cases, std::unique_ptr<Target>& target, bool stays_aside) {
  if (cases.guessed_sizes().empty()) return;
  // A trial must not fill the cache, whose first use is to be measured.
  if (!settings_.subject.cache.empty()) target.reset();
  std::optional<Error> first_refusal;
  std::vector<std::string> tried;
  do {
    context_->progress("trying " + tried.emplace_back(cases.guessed_sizes()));
    const auto refusal = try_first_case(target ? std::move(target) : start_aside(), cases);
    if (!refusal) {
      context_->note(cases.notices());
      target = stays_aside ? start_aside() : start();
      return;
    }
    if (!first_refusal) first_refusal = refusal;
  } while (cases.try_other_sizes());

  std::vector<Notice> notices = cases.notices();
  std::erase_if(notices, [](const Notice& notice) { return notice.code == "open_size"; });
  context_->note(notices);
  fail(
      first_refusal->kind(),
      "the model leaves sizes open, and ran with none that were tried. Give sizes in the form below, or real data with "
      "--input.\nTried:\n  {}\nWith the first, {}",
      join(tried, "\n  "), first_refusal->what());
}

Status ResolvedSubject::read_status(Target& target) {
  Status status = target.status();
  for (const Notice& notice : status.notices) add_notice(notices_, notice);
  if (!record_.settings.cpus.effective) take_read_back(status);
  if (auto& cache = record_.cache) {
    if (!cache->hit) cache->hit = status.read_back.cache_hit;
    cache->bytes = 0;
    for (const fs::path& file : files_under(cache->path)) {
      std::error_code error;
      const std::uintmax_t size = fs::file_size(file, error);
      if (!error) cache->bytes += size;
    }
  }
  return status;
}

std::vector<Precision> ResolvedSubject::output_precisions() const {
  const Entry* entry = model_.entry(settings_.subject.entry);
  std::vector<Precision> precisions;
  for (const TensorInfo& output : signature_.outputs) {
    const bool is_half = entry != nullptr && entry->precisions.contains(output.name);
    precisions.push_back(
        std::max(record_.settings.precision.in_force(), is_half ? entry->precisions.at(output.name) : Precision::f32));
  }
  return precisions;
}

std::string ResolvedSubject::describe_steering(std::span<const FedInput> inputs) const {
  if (generates()) return {};  // the lengths fix the work
  const Entry* entry = model_.entry(settings_.subject.entry);
  for (const FedInput& input : inputs) {
    if (!input.random) continue;
    if (entry != nullptr && entry->steering.contains(input.name)) {
      return format("the generated values of '{}' steer {}", input.name, entry->steering.at(input.name));
    }
    if (!model_.untraced_choice.empty())
      return format("the generated values of '{}' may steer {}", input.name, model_.untraced_choice);
  }
  return {};
}

std::string ResolvedSubject::describe_steering_or_sizing(std::span<const FedInput> inputs) const {
  std::string steering = describe_steering(inputs);
  const Entry* entry = model_.entry(settings_.subject.entry);
  if (!steering.empty() || entry == nullptr || generates()) return steering;
  const auto sizing = std::ranges::find_if(
      inputs, [&](const FedInput& each) { return each.random && entry->sizing.contains(each.name); });
  return sizing == inputs.end() ? "" : format("the generated values of '{}' decide the sizes of tensors", sizing->name);
}

void ResolvedSubject::take_read_back(const Status& status) {
  const ReadBack& actual = status.read_back;
  read_back_ = actual;
  record_.runtime.version = actual.version;
  record_.runtime.lacks_instructions = actual.lacks_instructions;
  if (record_.device != "cpu") record_.accelerator = actual.accelerator;
  std::set<int> cpus;
  for (const InstanceStatus& instance : status.instances) cpus.insert(instance.cpus.begin(), instance.cpus.end());
  record_.settings.cpus.effective = format_cpu_list(std::vector(cpus.begin(), cpus.end()));
  record_.settings.threads.effective = actual.threads;
  record_.settings.precision.effective = actual.precision;
  for (const auto& [name, value] : actual.options) record_.settings.options[name].effective = value;

  const bool adapter_said_why = std::ranges::count(notices_, "threads_differ", &Notice::code) != 0;
  if (actual.threads && actual.threads != record_.settings.threads.requested && !adapter_said_why) {
    notices_.push_back(
        {"threads_differ",
         format("{} ran with {}, not the {} asked for. The figures are for that count.", record_.runtime.name,
                count_of(*actual.threads, "thread"), record_.settings.threads.requested)});
  }
  if (actual.precision && actual.precision != record_.settings.precision.requested) {
    notices_.push_back(
        {"precision_differs",
         format("{} computed in {}, not the {} asked for. The figures are for that precision.", record_.runtime.name,
                to_string(*actual.precision), to_string(record_.settings.precision.requested))});
  }
}

void hold(Target& target, std::span<const std::vector<FedInput>> cases, const HoldOptions& options) {
  std::vector<std::vector<const Tensor*>> tensors(cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    for (const FedInput& input : cases[i]) tensors[i].push_back(&input.tensor);
  }
  target.hold(tensors, options);
}

void feed(Target& target, const Cases& cases, const std::vector<FedInput>& inputs, bool continues) {
  hold(target, {&inputs, 1}, {.staged = Step{0, continues}, .shapes_change = cases.shapes_vary()});
}

Notice steering_notice(const std::string& steering) {
  return {"generated_values_steer",
          format("{}, so real data may take another time, or give other outputs. Give it with --input or --cases.",
                 steering)};
}

std::vector<TensorRecord> describe_inputs(const Signature& signature, std::span<const FedInput> inputs,
                                          std::size_t cases) {
  std::vector<TensorRecord> records;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    records.push_back({.info = as_held(signature.inputs[i], inputs[i].tensor), .source = inputs[i].source});
    if (cases > 1 && !inputs[i].generated)
      records.back().source += "; likewise for " + count_of(cases - 1, "other case");
  }
  return records;
}

}  // namespace inferometer
