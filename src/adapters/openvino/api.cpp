#include "adapters/openvino/api.hpp"

#include <array>
#include <map>
#include <tuple>

#include "core/errors.hpp"

namespace inferometer::ov {
namespace {

/// Only an exception leaves a message. After this status, the last message is an older call's.
constexpr Status invalid_argument = -14;

}  // namespace

Api::Api(const fs::path& path) : library(path) {
  // Earlier releases have the same functions but number the element types differently, so f32 would be read as f64.
  const std::string found = version();
  if (found < "2025.1") {
    fail(ErrorKind::unavailable, "cannot drive {}: expected OpenVINO 2025.1 or later; found {}", path.string(), found);
  }
}

std::string Api::reason(Status status) const {
  const Owned<const char> message(status == invalid_argument ? nullptr : last_error(), free_text);
  std::vector<std::string> lines;
  for (const std::string& line : split(message ? message.get() : "", '\n')) {
    // The cause comes after a line for each place in OpenVINO's source that passed it on.
    const bool names_a_place =
        (line.starts_with("Exception from ") || line.starts_with("Check '")) && line.ends_with(':');
    if (!trim(line).empty() && !names_a_place) lines.push_back(line);
  }
  return lines.empty() ? status_text(status) : join(lines, "\n  ");
}

void Api::fail_call(Status status, std::string_view action) const {
  fail(ErrorKind::runtime, "OpenVINO could not {}: {}", action, reason(status));
}

std::string Api::version() const {
  Version version{};
  check(get_version(&version), "tell its version");
  const Owned<Version> owner(&version, version_free);
  return split(version.build, '-').front();
}

std::vector<std::string> Api::devices(const Core& core) const {
  DeviceList list{};
  check(core_devices(&core, &list), "list its devices");
  const Owned<DeviceList> owner(&list, devices_free);
  return {list.names, list.names + list.count};
}

std::optional<Shape> Api::fixed_shape(const Port& port) const {
  PartialShape partial{};
  check(port_shape(&port, &partial), "tell a tensor's shape");
  const Owned<PartialShape> owner(&partial, partial_shape_free);
  const auto is_fixed = [](const Interval& range) { return range.min == range.max && range.min >= 0; };
  if (!is_fixed(partial.rank) || (partial.rank.min > 0 && partial.sizes == nullptr)) return std::nullopt;
  Shape shape;
  for (const Interval& size : std::span(partial.sizes, partial.rank.min)) {
    if (!is_fixed(size)) return std::nullopt;
    shape.push_back(size.min);
  }
  return shape;
}

void Api::read_shape(const Buffer& buffer, Shape& shape) const {
  StaticShape found{};
  const Status status = buffer_shape(&buffer, &found);
  // The C API has no shape of rank 0, and fails for a scalar.
  std::size_t elements = 0;
  if (status == invalid_argument && buffer_elements(&buffer, &elements) == 0 && elements == 1) return shape.clear();
  check(status, "tell a tensor's shape");
  shape.assign(found.sizes, found.sizes + found.rank);
  shape_free(&found);
}

Owned<CompiledModel> Api::compile(const Core& core, const Graph& graph, const char* device,
                                  std::span<const Property> properties) const {
  constexpr std::string_view action = "compile the model";
  if (compile_with_list != nullptr)
    return make(action, compiled_free, compile_with_list, &core, &graph, device, properties.size(), properties.data());

  std::array<const void*, 48> words{};  // those beyond the count are not read
  std::size_t count = 0;
  for (const Property& property : properties) {
    words.at(count++) = property.key;
    words.at(count++) = property.value;
  }
  const auto create = [&](CompiledModel** compiled) {
    return std::apply([&](auto... each) { return compile_with_words(&core, &graph, device, count, compiled, each...); },
                      words);
  };
  return make(action, compiled_free, create);
}

bool Api::try_reset(InferRequest& request) const {
  if (reset_state == nullptr) return false;
  // The C handle is a shared pointer to the C++ request, and starts with its address.
  reset_state(*reinterpret_cast<void**>(&request));
  return true;
}

std::optional<DType> dtype_of(ElementType type) {
  static const std::map<ElementType, DType> dtypes{
      {1, DType::boolean},      {2, DType::bfloat16},       {3, DType::float16},        {4, DType::float32},
      {5, DType::float64},      {6, DType::int4},           {7, DType::int8},           {8, DType::int16},
      {9, DType::int32},        {10, DType::int64},         {14, DType::uint4},         {16, DType::uint8},
      {17, DType::uint16},      {18, DType::uint32},        {19, DType::uint64},        {21, DType::float8_e4m3fn},
      {22, DType::float8_e5m2}, {24, DType::float4_e2m1fn}, {25, DType::float8_e8m0fnu}};
  const auto found = dtypes.find(type);
  return found == dtypes.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace inferometer::ov
