#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/io.hpp"
#include "support/support.hpp"

namespace lamina::test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The fixture of the io tests. Gives each test a temporary folder, and fails it if anything is printed to stderr.
class IoTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;
  /// Writes a file and loads it by itself.
  [[nodiscard]] LoadResult load_bytes(std::string_view bytes, const LoadOptions& options = {}) const;
  /// The message of the `Exception` that loading a file throws, or "loaded".
  template <class Exception>
  [[nodiscard]] std::string refusal(std::string_view bytes) const {
    try {
      static_cast<void>(load_bytes(bytes));
    } catch (const Exception& error) {
      return error.what();
    }
    return "loaded";
  }

  /// If LAMINA_KEEP_TEST_FILES names a folder, copies the test's small files there, for scripts/fuzz to start from.
  /// That happens by itself before `write` replaces a file, and when the test ends.
  void keep_files() const;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }

 private:
  TempFolder folder_;
};

/// A stack whose bytes are `byte_at(0)`, `byte_at(1)` and so on, through all its slices.
[[nodiscard]] Stack stack_with(VoxelType type, Extent extent, const Geometry& geometry,
                               const std::function<int(int byte)>& byte_at);
/// Every rescaled value, with x running fastest.
[[nodiscard]] std::vector<double> values_of(const Stack& stack);
/// `first`, `first + 1` and so on.
[[nodiscard]] std::vector<double> counting(int count, double first = 0);
[[nodiscard]] Vec3 center_of(const Stack& stack, Index voxel);
/// Matches a point within 0.0001 mm.
[[nodiscard]] testing::Matcher<Vec3> is_at(double x, double y, double z);

/// The numbers as a file stores them in type `T`.
template <class T>
std::string stored_as(const std::vector<double>& numbers, bool big_endian = false) {
  std::string bytes;
  for (const double number : numbers) {
    const auto value = static_cast<T>(number);
    std::string one(sizeof value, '\0');
    std::memcpy(one.data(), &value, sizeof value);
    if (big_endian) std::reverse(one.begin(), one.end());
    bytes += one;
  }
  return bytes;
}

/// What surrounds a deflate stream: nothing, or the header and checksum of zlib or gzip.
enum class Packing { bare, zlib, gzip };
[[nodiscard]] std::string packed(std::string bytes, Packing packing);

/// Writes a zip archive of files, given by name.
void write_zip(const std::filesystem::path& path, const std::map<std::string, std::string>& files,
               bool deflated = true);

/// `original` with its first `from` changed to `to`.
[[nodiscard]] std::string replaced(std::string original, std::string_view from, std::string_view to);

}  // namespace lamina::test
