#include "data/formats/formats.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace inferometer {
namespace {

enum class FileKind { npy, npz, onnx, json, text, image, wav, raw };

bool is_plain_text(std::string_view start) {
  if (start.starts_with("\xef\xbb\xbf")) return true;
  const auto plain = [](char letter) { return (letter >= ' ' && letter <= '~') || (letter >= '\t' && letter <= '\r'); };
  return !start.empty() && std::ranges::all_of(start, plain);
}

/// Raw bytes can begin with anything, so a short magic number counts only where the extension says nothing.
FileKind kind_of(const fs::path& path, std::string_view start) {
  const std::string extension = lower_case(path.extension().string());
  if (start.starts_with("version https://git-lfs")) {
    fail(ErrorKind::file, "this is a Git LFS pointer, not the data. Fetch it with: git lfs pull");
  }
  if (start.starts_with("\x93NUMPY")) return FileKind::npy;
  if (is_one_of(extension, {".bin", ".raw"})) return FileKind::raw;
  if (is_one_of(extension, {".gif", ".tif", ".tiff", ".heic", ".avif", ".mp3", ".flac", ".pt", ".pth", ".pkl",
                            ".pickle", ".safetensors", ".h5", ".mat", ".xls", ".xlsx", ".parquet", ".gz"})) {
    fail(ErrorKind::file, "{} files are not read. Convert the data to .npy, an image to PNG, or sound to .wav",
         extension);
  }
  if (start.empty()) fail(ErrorKind::file, "the file is empty");
  if (extension == ".npz" || start.starts_with("PK\3\4")) return FileKind::npz;
  if (extension == ".npy") return FileKind::npy;
  if (extension == ".pb") return FileKind::onnx;
  if (extension == ".json") return FileKind::json;
  if (is_one_of(extension, {".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".pgm", ".pnm", ".webp"})) return FileKind::image;
  if (extension == ".wav") return FileKind::wav;
  if (is_one_of(extension, {".csv", ".tsv", ".txt"}) || is_plain_text(start)) return FileKind::text;
  return start.starts_with("\x89PNG") || start.starts_with("\xff\xd8\xff\xe0") || start.starts_with("\xff\xd8\xff\xe1")
             ? FileKind::image
             : FileKind::raw;
}

FileKind kind_of(const fs::path& path, const ByteSource& source) {
  std::string start(std::min<std::uint64_t>(source.size, 1024), '\0');
  source.read(0, std::as_writable_bytes(std::span(start)));
  return kind_of(path, start);
}

std::vector<Array> read_text(const MappedFile& file, std::span<const TensorInfo> wanted) {
  const std::string_view text = as_text(file.bytes());
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    fail(ErrorKind::file, "line 1: the text is UTF-16. Save it as UTF-8");
  }
  if (is_calibration(text, wanted)) return read_calibration(text, wanted);
  const bool strings = wanted.size() == 1 && wanted.front().dtype == DType::string;
  return {strings ? read_lines(text) : with_random_access(read_table(file, wanted))};
}

std::vector<Array> read_onnx(const fs::path& path, std::span<const TensorInfo> wanted) {
  std::vector<Array> arrays = with_context("expected one whole ONNX tensor",
                                           [&] { return read_onnx_container(MappedFile(path).bytes(), wanted); });
  if (arrays.empty()) arrays.push_back(read_onnx_tensor(path));
  return arrays;
}

std::vector<Member> members_of(const std::vector<Array>& arrays) {
  std::vector<Member> members;
  members.reserve(arrays.size());
  for (const Array& array : arrays) members.push_back({array.name, [array] { return array; }});
  return members;
}

std::vector<Member> read_members(const fs::path& path, const ByteSource& source, std::span<const TensorInfo> wanted) {
  switch (kind_of(path, source)) {
    case FileKind::npy: return members_of({read_npy(source)});
    case FileKind::npz: return read_npz(source);
    case FileKind::onnx: return members_of(read_onnx(path, wanted));
    case FileKind::json: return members_of(read_json(as_text(MappedFile(path).bytes())));
    case FileKind::text: return members_of(read_text(MappedFile(path), wanted));
    case FileKind::image: return members_of({read_image(path)});
    case FileKind::wav: return members_of({read_wav(path)});
    case FileKind::raw: break;
  }
  Array raw = array_at(source.read, 0, DType::uint8, {static_cast<std::int64_t>(source.size)});
  raw.form = Array::Form::raw;
  return members_of({raw});
}

}  // namespace

const Member& only_or_named(std::span<const Member> members, const std::string& name, const fs::path& path) {
  const auto member = members.size() == 1 ? members.begin() : std::ranges::find(members, name, &Member::name);
  if (member != members.end()) return *member;
  fail(ErrorKind::file, "{}: expected one array, or one named '{}', found: {}", path.string(), name,
       printable(join(names_of(members))));
}

bool is_text_file(const fs::path& path) {
  const ByteSource source = open_bytes(path);
  return with_context(path.string(), [&] { return kind_of(path, source); }) == FileKind::text;
}

std::vector<Member> open_data_file(const fs::path& path, std::span<const TensorInfo> wanted) {
  const ByteSource source = open_bytes(path);
  std::vector<Member> members = with_context(path.string(), [&] { return read_members(path, source, wanted); });
  if (members.empty()) fail(ErrorKind::file, "{}: the file holds no arrays", path.string());
  for (Member& member : members) {
    std::string origin =
        members.size() == 1 ? path.string() : format("{}['{}']", path.string(), printable(member.name));
    member.open = [open = std::move(member.open), name = member.name, origin = std::move(origin)] {
      Array array = with_context(origin, open);
      array.name = name;
      array.origin = array.origin.empty() ? origin : format("{} ({})", origin, array.origin);
      return array;
    };
  }
  return members;
}

}  // namespace inferometer
