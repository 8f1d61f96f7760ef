#include "dicom_writer.hpp"
#include "fixture.hpp"
#include "lamina/save.hpp"

namespace lamina::test {
namespace {

namespace fs = std::filesystem;

class ChangedFiles : public IoTest {
 protected:
  static Stack numbered_stack(Extent extent) { return stack_with(VoxelType::uint8, extent, {}, std::identity()); }

  // Keeps the inode and the time of modification.
  void rewrite(const fs::path& name, std::string_view bytes) const {
    const fs::file_time_type time = last_write_time(folder() / name);
    write(name, bytes);
    last_write_time(folder() / name, time);
  }

  static void expect_refusal(const Catalog& catalog) {
    EXPECT_THAT([&] { return catalog.load(); }, throws<FileError>("has changed since it was opened"));
  }

  static std::string detached_header(const std::string& sizes) {
    return "NRRD0004\ntype: uchar\ndimension: 3\nsizes: " + sizes + "\nencoding: raw\ndata file: v.raw\n";
  }
};

TEST_F(ChangedFiles, AreRefusedInEveryFormatWhateverTheirSizeAndTime) {
  for (const char* name : {"a.nrrd", "a.mha", "a.nii", "a.nii.gz", "a.tif"}) {
    SCOPED_TRACE(name);
    const TempFolder other;
    for (const Extent later : {Extent{3, 4, 2}, Extent{5, 4, 3}}) {
      static_cast<void>(save(folder() / name, numbered_stack({4, 3, 2})));
      const Catalog catalog = Catalog::open(folder() / name);
      static_cast<void>(save(other / name, numbered_stack(later)));
      rewrite(name, read_file(other / name));
      expect_refusal(catalog);
    }
  }
}

TEST_F(ChangedFiles, AreRefusedAsTextAndAsRawVoxels) {
  const std::string vtk =
      "# vtk DataFile Version 3.0\n\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 2 1 1\nSCALARS v int\n1 2\n";
  const Catalog of_text = Catalog::open(write("a.vtk", vtk));
  rewrite("a.vtk", replaced(vtk, "2 1 1", "1 2 1"));
  expect_refusal(of_text);
  const Catalog of_raw = Catalog::open(write("a.raw", "1234"), {.raw = RawFormat{{2, 2, 1}}});
  rewrite("a.raw", "123456");
  expect_refusal(of_raw);
}

TEST_F(ChangedFiles, AreRefusedIfADetachedHeaderOrItsDataChanges) {
  write("v.raw", "123456");
  const Catalog first = Catalog::open(write("a.nhdr", detached_header("3 2 1")));
  rewrite("a.nhdr", detached_header("2 3 1"));
  expect_refusal(first);
  const Catalog second = Catalog::open(folder() / "a.nhdr");
  rewrite("v.raw", "123456789");
  expect_refusal(second);
}

TEST_F(ChangedFiles, AreRefusedIfOnlyTheEndOfALongHeaderChanges) {
  write("v.raw", "123456");
  const std::string header = replaced(detached_header("3 2 1"), "type", "#" + std::string(100'000, '-') + "\ntype");
  const Catalog catalog = Catalog::open(write("a.nhdr", header));
  rewrite("a.nhdr", replaced(header, "3 2 1", "2 3 1"));
  expect_refusal(catalog);
}

TEST_F(ChangedFiles, AreRefusedInAZipThatIsReplacedOrRewritten) {
  const auto zip_of = [&](const char* name, const char* sizes) {
    write_zip(folder() / name, {{"a.nhdr", detached_header(sizes)}, {"v.raw", "123456"}}, false);
    return folder() / name;
  };
  const Catalog first = Catalog::open(zip_of("a.zip", "3 2 1"));
  rename(zip_of("b.zip", "2 3 1"), folder() / "a.zip");
  expect_refusal(first);
  const Catalog second = Catalog::open(folder() / "a.zip");
  rewrite("a.zip", read_file(zip_of("b.zip", "1 3 2")));
  expect_refusal(second);
}

TEST_F(ChangedFiles, AreRefusedIfTheyAreWrittenDuringTheLoad) {
  write("v.raw", "123456");
  last_write_time(folder() / "v.raw", fs::file_time_type::clock::now() - std::chrono::hours(1));
  const Catalog catalog = Catalog::open(write("a.nhdr", detached_header("3 1 2")));
  const auto overwrite = [&](const Progress& now) {
    if (now.done == 1) write("v.raw", "abcdef");
  };
  EXPECT_THAT([&] { return catalog.load({.threads = 1, .progress = overwrite}); }, throws<FileError>("has changed"));
}

TEST_F(ChangedFiles, StillLoadIfTheyAreOnlyTouchedOrCopiedBack) {
  static_cast<void>(save(folder() / "a.nii.gz", numbered_stack({4, 3, 1})));
  write("b.dcm", DicomWriter().bytes());
  write_zip(folder() / "c.zip", {{"b.dcm", DicomWriter().bytes()}});
  for (const char* name : {"a.nii.gz", "b.dcm", "c.zip"}) {
    const fs::path path = folder() / name;
    const Catalog catalog = Catalog::open(path);
    last_write_time(path, last_write_time(path) + std::chrono::hours(1));
    permissions(path, fs::perms::owner_read);
    EXPECT_EQ(values_of(catalog.load().stack), counting(12)) << name;
    rename(write("copy", read_file(path)), path);
    EXPECT_EQ(values_of(catalog.load().stack), counting(12)) << name;
  }
}

}  // namespace
}  // namespace lamina::test
