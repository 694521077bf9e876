#include "adapters/openvino/api.hpp"

#include <map>

#include "core/errors.hpp"

namespace inferometer::ov {
namespace {

/// Only an exception leaves a message. After this status, the last message is an older call's.
constexpr Status invalid_argument = -14;

}  // namespace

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
