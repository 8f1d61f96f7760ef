#include <zlib.h>

#include <fstream>
#include <random>
#include <thread>

#include "dicom_writer.hpp"
#include "fixture.hpp"
#include "lamina/save.hpp"

namespace lamina::test {
namespace {

class Compression : public IoTest {
 protected:
  static constexpr std::size_t frame_bytes = std::size_t{101} * 103 * 5;

  // Half of it repeats earlier bytes, so that unpacking depends on what came before.
  static std::string noise(std::size_t size) {
    std::minstd_rand random(7);
    std::string bytes;
    while (bytes.size() < size) {
      for (int i = 0; i < 50; ++i) bytes += static_cast<char>(random());
      bytes += bytes.substr(bytes.size() - 50 - random() % std::min<std::size_t>(bytes.size() - 49, 30'000), 50);
    }
    return bytes.substr(0, size);
  }

  static std::string frames_header(int frames, const std::string& encoding) {
    return "NRRD0004\ntype: uchar\ndimension: 4\nkinds: space space space list\nsizes: 101 103 5 " +
           std::to_string(frames) + "\nencoding: " + encoding + "\n\n";
  }

  static std::string bytes_of(const Stack& stack) {
    const Snapshot snapshot = stack.snapshot();
    std::string bytes;
    for (const Slice& slice : snapshot.slices())
      bytes.append(static_cast<const char*>(slice.data), stack.extent().voxel_count() / stack.extent().depth);
    return bytes;
  }

  static std::string zipped(const std::map<std::string, std::string>& files, bool deflated = true) {
    const TempFolder place;
    write_zip(place / "zip", files, deflated);
    return read_file(place / "zip");
  }

  static std::uint64_t bytes_read_by_process() {
    std::string key;
    std::uint64_t count = 0;
    std::ifstream("/proc/self/io") >> key >> count;
    return count;
  }

  // The same frames, in each way of packing them.
  static std::vector<std::string> packings(const std::string& voxels) {
    const int frames = static_cast<int>(voxels.size() / frame_bytes);
    const std::string gzip = frames_header(frames, "gzip") + packed(voxels, Packing::gzip);
    const std::string raw = frames_header(frames, "raw") + voxels;
    const std::string zlib = "NDims = 4\nDimSize = 101 103 5 " + std::to_string(frames) +
                             "\nElementType = MET_UCHAR\nCompressedData = True\nElementDataFile = LOCAL\n" +
                             packed(voxels, Packing::zlib);
    return {gzip,
            zlib,
            zipped({{"v", gzip}}),
            zipped({{"v", zlib}}, false),
            zipped({{"v", raw}}),
            zipped({{"v", raw}}, false),
            zipped({{"inner.zip", zipped({{"v", raw}})}})};
  }
};

TEST_F(Compression, FramesLoadInAnyOrder) {
  const std::string voxels = noise(50 * frame_bytes);
  for (const std::string& file : packings(voxels)) {
    const Catalog catalog = Catalog::open(write("scan", file));
    for (const int frame : {30, 49, 0, 1, 2, 45, 21, 20, 41, 42, 42, 3})
      EXPECT_TRUE(bytes_of(catalog.load({.frame = frame}).stack) == voxels.substr(frame * frame_bytes, frame_bytes));
  }
}

TEST_F(Compression, LoadingEveryFrameReadsTheFileOnlyAFewTimes) {
  if (bytes_read_by_process() == 0) GTEST_SKIP() << "this system does not count what a process reads";
  constexpr int frames = 60;
  std::vector<std::string> files = packings(noise(frames * frame_bytes));
  files.push_back(
      replaced(replaced(files[0], "space space space list", "list space space space"), "101 103 5 60", "60 101 103 5"));
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Catalog catalog = Catalog::open(write("scan", files[i]));
    // A file's times cannot be trusted until it is 20 ms old. Until then, each load also reads the header again.
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    const std::uint64_t before = bytes_read_by_process();
    for (int frame = 0; frame < frames; ++frame) static_cast<void>(catalog.load({.frame = frame}));
    // Unpacking from the start for each frame would read the file at least 30 times.
    EXPECT_LT(bytes_read_by_process() - before, 8 * files[i].size()) << i;
  }
}

TEST_F(Compression, AWrongChecksumFailsEveryFrameEveryTime) {
  for (std::string file : packings(noise(30 * frame_bytes))) {
    file[file.size() * 9 / 10] ^= 1;
    write("scan", file);
    std::optional<Catalog> catalog;
    const auto load_frame = [&](int frame) {
      if (!catalog) catalog = Catalog::open(folder() / "scan");
      return catalog->load({.frame = frame});
    };
    for (const int frame : {0, 0, 1}) EXPECT_THROW(load_frame(frame), FileError);
  }
}

TEST_F(Compression, WhatIsKeptOfAFileIsNotUsedAfterItIsSavedAgain) {
  for (const char* kinds : {"space space space list", "list space space space"}) {
    const auto write_voxels = [&](char value) {
      const std::filesystem::path path =
          write("v.gz", packed(std::string(std::size_t{48} * 48 * 48 * 48, value), Packing::gzip));
      last_write_time(path, last_write_time(path) + std::chrono::seconds(value));
    };
    write_voxels(1);
    const Catalog catalog = Catalog::open(write(
        "v.nhdr", "NRRD0004\ntype: uchar\ndimension: 4\nsizes: 48 48 48 48\nencoding: gz\ndata file: v.gz\nkinds: " +
                      std::string(kinds)));
    EXPECT_EQ(catalog.load().stack.snapshot().value({}), 1);
    write_voxels(2);
    EXPECT_THAT([&] { return catalog.load({.frame = 40}); }, throws<FileError>("has changed since it was opened"));
    EXPECT_EQ(load(folder() / "v.nhdr", {.frame = 40}).stack.snapshot().value({}), 2);
  }
}

TEST_F(Compression, AGzipHeaderMayHaveEveryOptionalFieldAndAnyLength) {
  const std::string voxels = noise(frame_bytes);
  const std::string plain = packed(voxels, Packing::gzip);
  for (std::size_t name_bytes = 16'360; name_bytes < 16'372; ++name_bytes) {
    std::string header =
        plain.substr(0, 10) + std::string("\3\0abc", 5) + std::string(name_bytes, 'n') + std::string("\0note\0", 6);
    header[3] = 0x1E;
    const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(header.data()), header.size());
    header += stored_as<std::uint16_t>({static_cast<double>(crc & 0xFFFFU)}) + plain.substr(10);
    EXPECT_TRUE(bytes_of(load_bytes(frames_header(1, "gzip") + header).stack) == voxels) << name_bytes;
  }
}

TEST_F(Compression, AStreamFarLongerThanItsVoxelsIsRefusedWithoutReadingItAll) {
  const std::string zeros = packed(std::string(8 * mebibyte, '\0'), Packing::gzip);
  std::string file = frames_header(1, "gzip");
  for (int i = 0; i < 130; ++i) file += zeros;
  // Reading on to this would give another message.
  file += "\x1F\x8B damaged data";
  EXPECT_THAT(refusal<FileError>(file), HasSubstr("limit of 1 GiB"));
  EXPECT_THAT(refusal<Unsupported>(replaced(file, "encoding", "byte skip: 34359738368\nencoding")),
              HasSubstr("limit of 1 GiB"));
}

TEST_F(Compression, ZipsAreReadUpToFourInsideOneAnother) {
  std::string zip = zipped({{"a", DicomWriter({0, 0, 0}, 0).bytes()}, {"b", DicomWriter({0, 0, 1}, 12).bytes()}});
  for (int depth = 1; depth <= 4; ++depth) {
    EXPECT_EQ(values_of(load_bytes(zip).stack), counting(24)) << depth;
    zip = zipped({{"in/next.zip", zip}}, depth % 2 == 0);
  }
  EXPECT_THAT(refusal<Unsupported>(zip), HasSubstr("limit of 4 inside one another"));
}

TEST_F(Compression, AZipBombInsideAZipIsRefusedBeforeItIsUnpacked) {
  std::string middle = zipped({{"bomb.zip", "PK\3\4" + noise(mebibyte)}});
  middle.replace(middle.rfind("PK\1\2") + 24, 4, stored_as<std::uint32_t>({400.0 * mebibyte}));
  EXPECT_THAT(refusal<Unsupported>(zipped({{"middle.zip", middle}})), HasSubstr("limit of 32 times its size"));
}

TEST_F(Compression, GzipIsWrittenAsOneStreamThatZlibReads) {
  Stack stack = Stack::allocate(VoxelType::uint8, {300, 301, 40});
  std::minstd_rand random(3);
  for (int z = 0; z < 40; ++z) {
    Edit edit = stack.edit();
    // From empty slices to ones that cannot be compressed.
    for (std::byte& voxel : edit.bytes(z)) voxel = static_cast<std::byte>(random() % (1U << (z / 4U)));
  }
  static_cast<void>(save(folder() / "v.nii", stack));
  static_cast<void>(save(folder() / "v.nii.gz", stack));
  std::string file = read_file(folder() / "v.nii.gz");
  std::string unpacked(file_size(folder() / "v.nii"), '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(file.data()),
                  .avail_in = static_cast<uInt>(file.size()),
                  .next_out = reinterpret_cast<Bytef*>(unpacked.data()),
                  .avail_out = static_cast<uInt>(unpacked.size())};
  ASSERT_EQ(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  EXPECT_EQ(stream.avail_in, 0U);
  inflateEnd(&stream);
  EXPECT_TRUE(unpacked == read_file(folder() / "v.nii"));
  EXPECT_TRUE(bytes_of(load(folder() / "v.nii.gz").stack) == bytes_of(stack));
}

}  // namespace
}  // namespace lamina::test
