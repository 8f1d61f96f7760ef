#include "lamina/png.hpp"

#include <fcntl.h>
#include <png.h>
#include <unistd.h>

#include <random>
#include <vector>

#include "lamina/error.hpp"
#include "lamina/renderer.hpp"
#include "support/support.hpp"

namespace lamina::test {
namespace {

struct Decoded {
  Size size;
  bool has_alpha = false;
  std::vector<std::uint8_t> rgba;
};

Decoded read_png(const std::filesystem::path& path) {
  png_image image{.version = PNG_IMAGE_VERSION};
  EXPECT_TRUE(png_image_begin_read_from_file(&image, path.c_str())) << image.message;
  Decoded decoded{.size = {static_cast<int>(image.width), static_cast<int>(image.height)},
                  .has_alpha = (image.format & PNG_FORMAT_FLAG_ALPHA) != 0};
  image.format = PNG_FORMAT_RGBA;
  decoded.rgba.resize(std::size_t{4} * image.width * image.height);
  EXPECT_TRUE(png_image_finish_read(&image, nullptr, decoded.rgba.data(), 0, nullptr)) << image.message;
  return decoded;
}

std::vector<std::uint8_t> random_pixels(Size size) {
  std::mt19937 random(1);
  std::vector<std::uint8_t> rgba(std::size_t{4} * size.width * size.height);
  for (std::uint8_t& byte : rgba) byte = static_cast<std::uint8_t>(random());
  return rgba;
}

std::vector<std::uint8_t> opaque_pixels(Size size) {
  std::vector<std::uint8_t> rgba = random_pixels(size);
  for (std::size_t alpha = 3; alpha < rgba.size(); alpha += 4) rgba[alpha] = 255;
  return rgba;
}

Decoded round_trip(Size size, const std::vector<std::uint8_t>& rgba) {
  const TempFolder folder;
  write_png(folder / "out.png", size, rgba);
  return read_png(folder / "out.png");
}

TEST(Png, KeepsEveryByteOfATranslucentPicture) {
  for (const Size size : {Size{1, 1}, Size{1, 7}, Size{7, 1}, Size{301, 203}, Size{256, 514}, Size{70'000, 3}}) {
    const std::vector<std::uint8_t> rgba = random_pixels(size);
    const Decoded decoded = round_trip(size, rgba);
    EXPECT_EQ(decoded.size, size);
    EXPECT_TRUE(decoded.has_alpha);
    EXPECT_EQ(decoded.rgba, rgba);
  }
}

TEST(Png, StoresAnOpaquePictureAsRgb) {
  const std::vector<std::uint8_t> rgba = opaque_pixels({33, 17});
  const Decoded decoded = round_trip({33, 17}, rgba);
  EXPECT_FALSE(decoded.has_alpha);
  EXPECT_EQ(decoded.rgba, rgba);
}

TEST(Png, JoinsItsBandsToTheSameBytesOnAnyNumberOfThreads) {
  const Size size{333, 1000};
  const std::vector<std::uint8_t> rgba = opaque_pixels(size);
  EXPECT_TRUE(round_trip(size, rgba).rgba == rgba);
  EXPECT_TRUE(encode_png(size, rgba, 1) == encode_png(size, rgba));
}

TEST(Png, KeepsAlphaForTheSakeOfOnePixel) {
  std::vector<std::uint8_t> rgba = opaque_pixels({33, 17});
  rgba.back() = 254;
  EXPECT_EQ(round_trip({33, 17}, rgba).rgba, rgba);
}

TEST(Png, WritesAFrame) {
  const TempFolder folder;
  const Stack stack = Stack::allocate(VoxelType::uint8, {4, 4, 4});
  const Frame frame = Renderer({.backend = Backend::cpu}).render(stack, {.size = {12, 8}, .background = std::nullopt});
  write_png(folder / "out.png", frame);
  const Decoded decoded = read_png(folder / "out.png");
  EXPECT_EQ(decoded.size, (Size{12, 8}));
  EXPECT_TRUE(decoded.has_alpha);
  EXPECT_THAT(frame.pixels(), testing::ElementsAreArray(decoded.rgba));
}

TEST(Png, RefusesASizeThatDoesNotMatchThePixels) {
  const TempFolder folder;
  const std::vector<std::uint8_t> rgba(24);
  const auto write = [&](Size size) { write_png(folder / "out.png", size, rgba); };
  EXPECT_THAT([&] { write({2, 2}); }, throws<InvalidArgument>("take 16 bytes, not 24"));
  EXPECT_THAT([&] { write({0, 6}); }, throws<InvalidArgument>("at least one pixel"));
  EXPECT_THAT([&] { write({-2, -3}); }, throws<InvalidArgument>("at least one pixel"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Png, KeepsTheEarlierFileWhenThePictureIsWiderThanLibpngReads) {
  const TempFolder folder;
  write_file(folder / "out.png", "earlier");
  const Size too_wide{PNG_USER_WIDTH_MAX + 1, 1};
  const std::vector<std::uint8_t> rgba(std::size_t{4} * too_wide.width);
  EXPECT_THAT([&] { write_png(folder / "out.png", too_wide, rgba); }, throws<InvalidArgument>("at most 1,000,000"));
  EXPECT_EQ(read_file(folder / "out.png"), "earlier");
}

TEST(Png, ReportsAFullDevice) {
  // Through a descriptor, so that not even a broken writer, run by root, could replace the device.
  const int full = ::open("/dev/full", O_WRONLY);
  if (full < 0) GTEST_SKIP() << "this system has no /dev/full";
  const std::string path = "/dev/fd/" + std::to_string(full);
  const std::vector<std::uint8_t> rgba = random_pixels({8, 8});
  EXPECT_THAT([&] { write_png(path, {8, 8}, rgba); }, throws<FileError>(path + ": no space is left"));
  ::close(full);
}

}  // namespace
}  // namespace lamina::test
