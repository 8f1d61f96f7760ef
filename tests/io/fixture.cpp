#include "fixture.hpp"

#include <zip.h>
#include <zlib.h>

#include <cstdlib>
#include <numeric>

namespace lamina::test {

void IoTest::keep_files() const {
  const char* keep = std::getenv("LAMINA_KEEP_TEST_FILES");
  // Some tests write every truncation of a file.
  constexpr int most_copies = 24;
  static std::map<std::string, int> copies;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const std::string name = std::string(test.test_suite_name()) + "." + test.name();
  if (keep == nullptr || ++copies[name] > most_copies) return;
  const std::filesystem::path copy = std::filesystem::path(keep) / name / std::to_string(copies[name]);
  std::error_code ignored;
  for (std::filesystem::recursive_directory_iterator file(folder(), ignored), end; file != end;
       file.increment(ignored)) {
    if (file->is_symlink() || file->file_size(ignored) > mebibyte / 4) continue;
    const std::filesystem::path target = copy / file->path().lexically_relative(folder());
    create_directories(target.parent_path(), ignored);
    copy_file(*file, target, ignored);
  }
}

void IoTest::SetUp() { testing::internal::CaptureStderr(); }

void IoTest::TearDown() {
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  keep_files();
}

std::filesystem::path IoTest::write(const std::filesystem::path& name, std::string_view bytes) const {
  if (exists(folder_ / name)) keep_files();
  write_file(folder_ / name, bytes);
  return folder_ / name;
}

LoadResult IoTest::load_bytes(std::string_view bytes, const LoadOptions& options) const {
  return load(write("scan", bytes), options);
}

Stack stack_with(VoxelType type, Extent extent, const Geometry& geometry, const std::function<int(int byte)>& byte_at) {
  Stack stack = Stack::allocate(type, extent, geometry);
  Edit edit = stack.edit();
  for (int z = 0, i = 0; z < extent.depth; ++z) {
    for (std::byte& byte : edit.bytes(z)) byte = static_cast<std::byte>(byte_at(i++));
  }
  return stack;
}

std::vector<double> values_of(const Stack& stack) {
  const Snapshot snapshot = stack.snapshot();
  const auto [width, height, depth] = snapshot.extent();
  std::vector<double> values(snapshot.extent().voxel_count());
  for (int i = 0; i < width * height * depth; ++i) {
    values[i] = snapshot.value({i % width, i / width % height, i / (width * height)});
  }
  return values;
}

std::vector<double> counting(int count, double first) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Vec3 center_of(const Stack& stack, Index voxel) { return stack.placement().voxel_center_mm(voxel); }

testing::Matcher<Vec3> is_at(double x, double y, double z) {
  using testing::DoubleNear;
  return testing::FieldsAre(DoubleNear(x, 1e-4), DoubleNear(y, 1e-4), DoubleNear(z, 1e-4));
}

std::string packed(std::string bytes, Packing packing) {
  const int window_bits = packing == Packing::bare ? -MAX_WBITS : packing == Packing::zlib ? MAX_WBITS : MAX_WBITS + 16;
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::string result(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(result.data());
  stream.avail_out = static_cast<uInt>(result.size());
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  result.resize(stream.total_out);
  deflateEnd(&stream);
  return result;
}

void write_zip(const std::filesystem::path& path, const std::map<std::string, std::string>& files, bool deflated) {
  zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, bytes] : files) {
    const zip_int64_t index =
        zip_file_add(archive, name.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
    zip_set_file_compression(archive, index, deflated ? ZIP_CM_DEFLATE : ZIP_CM_STORE, 1);
  }
  if (zip_close(archive) != 0) throw std::runtime_error("cannot write " + path.string());
}

std::string replaced(std::string original, std::string_view from, std::string_view to) {
  return original.replace(original.find(from), from.size(), to);
}

}  // namespace lamina::test
