#include "dicom_writer.hpp"
#include "fixture.hpp"

namespace lamina::test {
namespace {

class GivenSpacing : public IoTest {
 protected:
  [[nodiscard]] std::string warnings_with(const Vec3& spacing_mm) const {
    const Catalog catalog = Catalog::open(folder(), {.spacing_mm = spacing_mm});
    std::string all;
    for (const std::string& warning : catalog.series()[0].warnings) all += warning;
    return all;
  }
};

TEST_F(GivenSpacing, WarnsThatItRescalesTheAnatomy) {
  for (const double z : {0.0, 2.5}) write(std::to_string(z), DicomWriter({0, 0, z}).bytes());
  for (const Vec3& spacing_mm : {Vec3{1.5, 1, 2.5}, Vec3{1, 1.5, 2.5}, Vec3{1, 1, 1.5}}) {
    EXPECT_THAT(warnings_with(spacing_mm),
                testing::ContainsRegex("own of 1 x 1 x 2.5 mm.*rescaled, not resampled.*--resample"));
  }
  EXPECT_EQ(warnings_with({1, 1, 2.5001}), "");
}

TEST_F(GivenSpacing, IsSilentIfTheFileStatesNone) {
  write("v.nrrd", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1 1 2\nencoding: raw\n\nab");
  EXPECT_THAT(warnings_with({2, 2, 2}), testing::Not(testing::HasSubstr("rescaled")));
}

}  // namespace
}  // namespace lamina::test
