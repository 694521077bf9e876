#include "remote/protocol.hpp"

#include "core/codec.hpp"
#include "core/digest.hpp"
#include "inferometer/version.hpp"

namespace inferometer::remote {
namespace {

/// Raise this with any change to a message, to a record that one holds, or to core/codec.hpp.
constexpr int protocol = 4;

constexpr std::string_view frame_mark = "#";

/// A damaged size would leave the reader waiting for bytes that never come, so it has a check of its own.
struct FrameSize {
  std::uint64_t bytes = 0;
  std::uint64_t inverted = 0;
};

}  // namespace

std::string release() { return format("{} (protocol {})", version(), protocol); }

// python/inferometer/cluster/worker.py reads the size too.
std::string frame(const Message& message) {
  StringSink body;
  encode(body, message);
  body.bytes += digest_of(as_bytes(body.bytes));
  StringSink header{std::string(frame_mark)};
  encode(header, FrameSize{body.bytes.size(), ~std::uint64_t{body.bytes.size()}});
  return header.bytes + body.bytes;
}

Message read_frame(const std::function<std::string(std::uint64_t)>& read) try {
  std::string mark = read(1);
  while (mark == heartbeat) mark = read(1);
  require(mark == frame_mark);
  const std::string header = read(sizeof(FrameSize));
  StringSource source{header};
  const auto size = decode<FrameSize>(source);
  const std::size_t digest_size = digest_of({}).size();
  require(size.bytes == ~size.inverted && size.bytes > digest_size);
  const std::string body = read(size.bytes - digest_size);
  require(read(digest_size) == digest_of(as_bytes(body)));
  source.rest = body;
  auto message = decode<Message>(source);
  require(source.rest.empty());
  return message;
} catch (const Malformed&) {
  throw LinkLost(LinkLost::Cause::garbled);
}

Message take_frame(std::string_view& bytes) {
  return read_frame([&](std::uint64_t size) {
    if (size > bytes.size()) throw LinkLost(LinkLost::Cause::closed);
    return std::string(std::exchange(bytes, bytes.substr(size)).substr(0, size));
  });
}

}  // namespace inferometer::remote
