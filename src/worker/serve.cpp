#include "worker/serve.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "adapters/resolve.hpp"
#include "core/codec.hpp"
#include "runtime/denormals.hpp"
#include "worker/channel.hpp"
#include "worker/hosted_subject.hpp"

namespace inferometer {
namespace {

/// Gives large data's pages back as soon as they are sent, so that it is never whole in both processes.
struct ConsumingSink {
  Channel* channel;

  void put(const void* data, std::size_t size) const {
    constexpr std::size_t piece = 2 << 20;
    for (auto* next = static_cast<char*>(const_cast<void*>(data)); size > 0;) {
      const std::size_t count = std::min(size, piece - reinterpret_cast<std::uintptr_t>(next) % piece);
      channel->put(next, count);
      if (count == piece) madvise(next, piece, MADV_DONTNEED);
      next += count;
      size -= count;
    }
  }
};

class Server {
 public:
  explicit Server(Channel& channel) : channel_(channel) {}

  void answer(Call call) {
    switch (call) {
      case Call::probe: return reply(probe());
      case Call::load: return reply(load(decode<LoadOrder>(channel_)));
      case Call::signature: return reply(subject_->signature());
      case Call::hold:
        subject_->hold(decode<HoldOptions>(channel_), [this] { return receive_cases(); });
        return reply(std::ranges::count(subject_->notices(), "copies_timed", &Notice::code) != 0);
      case Call::run: return reply(subject_->run(decode<std::vector<InstanceRequest>>(channel_)));
      case Call::serve: return reply(subject_->serve(decode<Arrivals>(channel_)));
      case Call::read_outputs: return hand_over(subject_->read_outputs());
      case Call::list_outputs: return reply(subject_->list_outputs());
      case Call::list_layers: return reply(subject_->layer_tap().list_layers());
      case Call::read_layer: return reply(subject_->layer_tap().read_layer(decode<std::string>(channel_)));
      case Call::plan: subject_->plan_generation(decode<GenerationSize>(channel_)); return reply(true);
      case Call::next_logits:
        return reply(subject_->generation().next_logits(decode<std::optional<std::int64_t>>(channel_)));
      case Call::tokenize: return reply(subject_->generation().decoder().tokenize(decode<std::string>(channel_)));
      case Call::detokenize:
        return reply(subject_->generation().decoder().detokenize(decode<std::vector<std::int64_t>>(channel_)));
      case Call::end_profile: return reply(subject_->end_profile());
      case Call::health: return reply(Health{anonymous_bytes(), DenormalScope::has_met_any()});
      case Call::status: return reply(subject_->status());
      case Call::memory: return reply(subject_->memory());
      case Call::unload: return reply(subject_->unload());
    }
  }

  std::vector<Notice> notices() { return subject_ ? subject_->notices() : std::vector<Notice>(); }

 private:
  template <class Reply>
  void reply(const Reply& value) {
    encode(channel_, std::optional<WorkerFailure>());
    encode(channel_, value);
  }

  /// If there is no memory for one, the rest of the stream must not be taken for calls.
  std::vector<CaseInputs> receive_cases() try {
    return decode<std::vector<CaseInputs>>(channel_);
  } catch (const Error& error) {
    encode(channel_, std::optional(WorkerFailure{error.kind(), error.what()}));
    channel_.flush();
    for (std::vector<char> ignored(1 << 16);;) channel_.get(ignored.data(), ignored.size());
  }

  void hand_over(std::vector<Tensor> tensors) {
    const ConsumingSink sink{&channel_};
    encode(sink, std::optional<WorkerFailure>());
    encode(sink, tensors);
    tensors.clear();
  }

  Signature load(const LoadOrder& order) {
    if (order.outlives_thread) prctl(PR_SET_PDEATHSIG, 0);
    return subject_.emplace(order).signature();
  }

  LibraryFacts probe() {
    const auto name = decode<std::string>(channel_);
    const auto library = decode<fs::path>(channel_);
    const Runtime& runtime = find_runtime(name);
    Request request{.library = library};
    for (const OptionSpec& option : runtime.spec().options) request.options[option.name] = option.values.front();
    apply_environment(runtime, request);
    return runtime.probe(library);
  }

  Channel& channel_;
  std::optional<HostedSubject> subject_;
};

std::optional<WorkerFailure> try_to_answer(Server& server, Call call) {
  try {
    server.answer(call);
    return std::nullopt;
  } catch (const Channel::Closed&) {
    throw;
  } catch (const Error& error) {
    // Some runtimes catch a failed allocation, and pass on only the exception's name.
    const bool ran_out = std::string_view(error.what()).ends_with("std::bad_alloc");
    return WorkerFailure{error.kind(), format("{}{}", error.what(), ran_out ? " (out of memory)" : ""),
                         server.notices()};
  } catch (const std::bad_alloc&) {
    return WorkerFailure{ErrorKind::runtime, "the runtime ran out of memory"};
  } catch (const std::exception& error) {
    return WorkerFailure{ErrorKind::runtime, error.what()};
  }
}

}  // namespace

void serve_parent() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);

  // The stream moves out of the runtime's reach, and whatever the runtime prints goes to stderr.
  static const std::array ends{fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)};
  Channel channel(ends[0], ends[1]);
  // A process that the model forks must not hold the stream open, or our crash would look like a hang. The numbers
  // stay taken, since that process may fork again.
  pthread_atfork(nullptr, nullptr, [] {
    for (const int end : ends) dup3(STDIN_FILENO, end, O_CLOEXEC);
  });
  dup2(Descriptor(open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);

  Server server(channel);
  try {
    encode(channel, std::string(worker_stamp()));
    while (true) {
      channel.flush();
      if (const auto failure = try_to_answer(server, decode<Call>(channel))) encode(channel, failure);
    }
  } catch (const Channel::Closed&) {
    _exit(0);  // vendors' static destructors can hang or crash, and nothing is left to do
  }
}

}  // namespace inferometer

/// A Python process calls this to become a worker.
extern "C" void inferometer_serve_parent() { inferometer::serve_parent(); }
