#include <algorithm>
#include <set>

#include "core/errors.hpp"
#include "core/units.hpp"
#include "core/zip.hpp"
#include "data/formats/formats.hpp"
#include "data/limits.hpp"

namespace inferometer {

std::vector<Member> read_npz(const ByteSource& source) {
  const std::uint64_t limit = std::max(limits::zip_free_bytes, limits::zip_ratio * source.size);
  std::uint64_t total = 0;
  std::set<std::string> names;
  std::vector<Member> members;
  for (const ZipEntry& entry : list_zip(source)) {
    std::string name = entry.name;
    if (name.ends_with('/')) continue;
    if (!name.ends_with(".npy")) {
      fail(ErrorKind::file, "expected an .npz archive of .npy files, found a zip archive with '{}'", printable(name));
    }
    name.resize(name.size() - 4);
    if (!names.insert(name).second) fail(ErrorKind::file, "the archive has two arrays named '{}'", printable(name));
    if (entry.size > limit - total) {
      fail(ErrorKind::file,
           "the archive of {} unpacks to more than {}, the limit for its size. If it is genuine, save it uncompressed",
           format_bytes(static_cast<double>(source.size)), format_bytes(static_cast<double>(limit)));
    }
    total += entry.size;
    members.push_back({name, [source, entry] {
                         Array array = read_npy(open_zip_entry(source, entry));
                         return entry.is_stored() ? array : with_random_access(std::move(array));
                       }});
  }
  return members;
}

}  // namespace inferometer
