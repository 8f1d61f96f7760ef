#include <cstdio>

// This header needs <cstdio> before it.
#include <jpeglib.h>

#include <thread>

#include "lamina/contact_sheet.hpp"
#include "lamina/movie.hpp"
#include "support/support.hpp"

namespace lamina::test {
namespace {

using detail::filled_bitmap;
using testing::ElementsAre;

int red_at(const Bitmap& bitmap, int x, int y) { return bitmap.rgba.at(4 * (y * bitmap.size.width + x)); }

int longest_white_run(const Bitmap& bitmap) {
  int longest = 0;
  int run = 0;
  for (std::size_t i = 0; i < bitmap.rgba.size(); i += 4) {
    run = bitmap.rgba[i] == 255 ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

Bitmap decoded_jpeg(std::span<const std::byte> bytes) {
  jpeg_decompress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_read_header(&jpeg, TRUE);
  jpeg.out_color_space = JCS_EXT_RGBA;
  jpeg_start_decompress(&jpeg);
  Bitmap picture = filled_bitmap({static_cast<int>(jpeg.output_width), static_cast<int>(jpeg.output_height)}, {});
  for (int y = 0; y < picture.size.height; ++y) {
    JSAMPROW row = &picture.rgba[4 * y * picture.size.width];
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_decompress(&jpeg);
  EXPECT_EQ(errors.num_warnings, 0);
  jpeg_destroy_decompress(&jpeg);
  return picture;
}

TEST(Jpeg, LibjpegReadsTheColoursBackOverBlack) {
  const TempFolder folder;
  Bitmap picture = filled_bitmap({17, 16}, {200, 100, 50, 255});
  for (std::size_t alpha = 17 * 8 * 4 + 3; alpha < picture.rgba.size(); alpha += 4) picture.rgba[alpha] = 128;
  write_jpeg(folder / "out.jpg", picture.size, picture.rgba);

  const std::string bytes = read_file(folder / "out.jpg");
  const Bitmap read = decoded_jpeg(std::as_bytes(std::span(bytes)));
  ASSERT_EQ(read.size, picture.size);
  for (int y = 0; y < 16; ++y) {
    for (int channel = 0; channel < 3; ++channel)
      EXPECT_NEAR(read.rgba[4 * (17 * y + 16) + channel], (y < 8 ? 200 : 100) >> channel, 2);
  }
}

TEST(Jpeg, TheBandsOfAQuickOneJoinIntoOnePicture) {
  for (const Size size : {Size{1, 1}, Size{1921, 1300}, Size{17'000, 33}}) {
    Bitmap picture = filled_bitmap(size, {90, 90, 90, 255});
    const auto level = [&](int x, int y) { return 20 + 100 * x / size.width + 100 * y / size.height; };
    for (int i = 0; i < size.width * size.height; ++i) picture.rgba[4 * i] = level(i % size.width, i / size.width);
    const Bitmap read = decoded_jpeg(detail::encode_quick_jpeg(size, picture.rgba));
    ASSERT_EQ(read.size, size);
    for (int y = 0; y < size.height; ++y) {
      for (const int x : {0, size.width / 2, size.width - 1}) ASSERT_NEAR(red_at(read, x, y), level(x, y), 5);
    }
  }
}

TEST(Jpeg, RefusesWhatItCannotWriteAndLeavesNoFile) {
  const TempFolder folder;
  const Bitmap wide = filled_bitmap({70'000, 1}, {});
  EXPECT_THAT([&] { write_jpeg(folder / "a.jpg", wide.size, wide.rgba); }, throws<FileError>("a.jpg: libjpeg"));
  EXPECT_THAT([&] { write_jpeg(folder / "a.jpg", wide.size, wide.rgba, 0); }, throws<InvalidArgument>("1 to 100"));
  EXPECT_THAT([&] { write_jpeg(folder / "a.jpg", {2, 2}, wide.rgba); }, throws<InvalidArgument>("16 bytes"));
  EXPECT_TRUE(is_empty(folder.path()));
}

TEST(Pfm, HasTheBottomRowFirst) {
  const TempFolder folder;
  write_pfm(folder / "a.pfm", {1, 2}, std::array{1.0F, -2.0F});
  EXPECT_EQ(read_file(folder / "a.pfm"), std::string("Pf\n1 2\n-1.0\n\0\0\0\xC0\0\0\x80\x3F", 20));
}

TEST(Annotations, NameTheSidesThatADirectionLeansTo) {
  EXPECT_EQ(orientation_letters({5, 0, 0}), "L");
  EXPECT_EQ(orientation_letters({0, -1, 0.4}), "A");
  EXPECT_EQ(orientation_letters({0, -1, 0.43}), "AS");  // tan 22.5° is 0.414
  EXPECT_EQ(orientation_letters({-2, 2.5, -3}), "IPR");
}

TEST(Annotations, TheScaleBarHasARoundLengthInAnyProjection) {
  const Stack stack = Stack::allocate(VoxelType::uint8, {2, 2, 2});
  const auto bar_pixels = [&](const Camera& camera, Mode mode = Mode::mip) {
    Bitmap picture = filled_bitmap({400, 200}, {});
    annotate(picture, {.scale_bar = true}, stack, {.mode = mode, .size = picture.size, .camera = camera});
    return longest_white_run(picture);
  };
  EXPECT_EQ(bar_pixels({.projection = Projection::orthographic, .height_mm = 250}), 80);              // 100 mm
  EXPECT_EQ(bar_pixels({.projection = Projection::orthographic, .height_mm = 0.2, .zoom = 2}), 100);  // 50 µm
  EXPECT_EQ(bar_pixels({.distance_mm = 25, .field_of_view_deg = 90}), 80);                            // 20 mm
  EXPECT_EQ(bar_pixels({.distance_mm = 25, .height_mm = 200}, Mode::slice), 100);                     // 100 mm
  EXPECT_EQ(bar_pixels({.distance_mm = 0}), 0);
}

TEST(Annotations, NameNoLengthAndNoSideThatIsNotKnown) {
  const auto drawn = [](const Annotations& annotations, bool is_known) {
    const Stack stack =
        Stack::allocate(VoxelType::uint8, {80, 80, 80}, {}, {.has_spacing = is_known, .has_orientation = is_known});
    Bitmap picture = filled_bitmap({200, 200}, {0, 0, 0, 255});
    annotate(picture, annotations, stack, {.mode = Mode::slice, .size = picture.size});
    return picture;
  };
  EXPECT_TRUE(drawn({.orientation = true}, false).rgba == drawn({}, false).rgba);
  EXPECT_FALSE(drawn({.orientation = true}, true).rgba == drawn({}, true).rgba);
  const Bitmap in_voxels = drawn({.scale_bar = true}, false);
  const Bitmap in_mm = drawn({.scale_bar = true}, true);
  EXPECT_EQ(longest_white_run(in_voxels), longest_white_run(in_mm));
  EXPECT_FALSE(in_voxels.rgba == in_mm.rgba);
}

TEST(Annotations, TheColourBarRunsAsTheWindowDoesAndAllFitsAnySize) {
  const Stack stack = Stack::allocate(VoxelType::uint8, {2, 2, 2});
  for (const bool inverted : {false, true}) {
    Bitmap picture = filled_bitmap({400, 400}, {});
    annotate(picture, {.color_bar = true}, stack, {.mode = Mode::mip, .size = picture.size, .inverted = inverted});
    EXPECT_GT((red_at(picture, 391, 50) - red_at(picture, 391, 170)) * (inverted ? -1 : 1), 200);
  }
  Bitmap dot = filled_bitmap({1, 1}, {});
  EXPECT_NO_THROW(annotate(dot, {true, true, true, "µ\xF0"}, stack, {.size = dot.size}, {.fused = stack}));
  EXPECT_THAT([&] { annotate(dot, {}, stack, {}); }, throws<InvalidArgument>("1 x 1"));
}

TEST(ContactSheet, ShowsThreePlanesThroughTheTargetAsRadiologistsDo) {
  // One octant is 200: the patient's left, back and top. The planes cut through it.
  Stack stack = Stack::allocate(VoxelType::uint8, {8, 8, 8});
  for (int z = 4; z < 8; ++z) {
    for (int i = 32; i < 64; ++i) stack.edit().voxels<std::uint8_t>(z)[i] = i % 8 >= 4 ? 200 : 0;
  }
  const Scene scene{
      .mode = Mode::mip, .size = {201, 201}, .camera = {.target_mm = Vec3{4, 4, 4}}, .window = Window{255, 127.5}};
  const Bitmap sheet = contact_sheet(Renderer({.backend = Backend::cpu}), stack, scene).picture;
  const auto corners = [&](int x, int y) {
    return std::array{red_at(sheet, x + 30, y + 30), red_at(sheet, x + 70, y + 30), red_at(sheet, x + 30, y + 70),
                      red_at(sheet, x + 70, y + 70)};
  };
  EXPECT_THAT(corners(0, 0), ElementsAre(0, 0, 0, 200));
  EXPECT_THAT(corners(100, 0), ElementsAre(0, 200, 0, 0));
  EXPECT_THAT(corners(0, 100), ElementsAre(0, 200, 0, 0));
  EXPECT_THAT(corners(100, 100), ElementsAre(0, 200, 0, 0));
}

TEST(Movie, AnFfmpegThatIsMissingFailsOrVanishesIsAnErrorAndLeavesTheEarlierFile) {
  const TempFolder folder;
  write_file(folder / "out.mp4", "earlier");
  const Bitmap picture = filled_bitmap({640, 480}, {});
  const auto filming_with = [&](const std::string& script) {
    write_file(folder / "ffmpeg", "#!/bin/sh\n" + script);
    permissions(folder / "ffmpeg", std::filesystem::perms::owner_all);
    return [&] {
      MovieWriter movie(folder / "out.mp4", picture.size, {.ffmpeg = folder / "ffmpeg"});
      movie.add(picture.rgba);
      movie.finish();
    };
  };
  EXPECT_THAT(filming_with("kill -9 $$"), throws<FileError>("out.mp4: ffmpeg was ended by signal 9"));
  EXPECT_THAT(filming_with("cat >&3; echo no encoder >&2; exit 3"),
              throws<FileError>("exit code 3 before the movie was complete: no encoder"));
  EXPECT_THAT(filming_with("cat >/dev/null"), throws<FileError>("exit code 0"));
  EXPECT_THAT(
      [&] {
        MovieWriter(folder / "out.mp4", {2, 2}, {.ffmpeg = folder / "none"});
      },
      throws<FileError>("none was not found; install ffmpeg"));
  EXPECT_EQ(read_file(folder / "out.mp4"), "earlier");
}

TEST(Movie, AStopEndsAnFfmpegThatHangsWhileItIsFedOrWaitedFor) {
  const TempFolder folder;
  write_file(folder / "ffmpeg", "#!/bin/sh\ntrap '' INT TERM\n: > \"$0.started\"\nsleep 1000\n");
  permissions(folder / "ffmpeg", std::filesystem::perms::owner_all);
  // The first fits the socket's buffer, and the second does not.
  for (const Size size : {Size{2, 2}, Size{1000, 1000}}) {
    remove(folder / "ffmpeg.started");
    std::stop_source source;
    MovieWriter movie(folder / "out.mp4", size, {.ffmpeg = folder / "ffmpeg", .stop = source.get_token()});
    const std::jthread user([&] {
      EXPECT_TRUE(eventually([&] { return exists(folder / "ffmpeg.started"); }));
      source.request_stop();
    });
    const auto film = [&] {
      movie.add(filled_bitmap(size, {}).rgba);
      movie.finish();
    };
    EXPECT_THAT(film, throws<Cancelled>("cancelled"));
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

}  // namespace
}  // namespace lamina::test
