#pragma once

#include <span>
#include <vector>

#include "data/array.hpp"

namespace inferometer {

/// An array that is known by name, and opened only when it is wanted.
struct Member {
  std::string name;
  std::function<Array()> open;
};

/// What a data file of any format holds. `wanted` are the tensors that it may be for: text cannot be read without
/// knowing whether it holds strings. Errors name the file.
std::vector<Member> open_data_file(const fs::path& path, std::span<const TensorInfo> wanted = {});

/// The one member of the file at `path`, or else that of this name.
const Member& only_or_named(std::span<const Member> members, const std::string& name, const fs::path& path);

/// Whether `open_data_file` would read it as a table or lines.
bool is_text_file(const fs::path& path);

// One reader for each format. They leave `origin` to the caller, and put there only what they did to the data.

Array read_npy(const ByteSource& source);
std::vector<Member> read_npz(const ByteSource& source);
Array read_onnx_tensor(const fs::path& path);
/// The same for a message inside a file.
Tensor read_onnx_tensor(Bytes message);
/// A sequence or an optional, as its values and its items' shapes. Nothing if the message is neither.
std::vector<Array> read_onnx_container(Bytes message, std::span<const TensorInfo> wanted);
std::vector<Array> read_json(std::string_view text);
Array read_table(const MappedFile& file, std::span<const TensorInfo> wanted);
/// One string for each line.
Array read_lines(std::string_view text);
bool is_calibration(std::string_view text, std::span<const TensorInfo> wanted);
std::vector<Array> read_calibration(std::string_view text, std::span<const TensorInfo> wanted);

Array read_image(const fs::path& path);
Array read_wav(const fs::path& path);

}  // namespace inferometer
