// Checks that ITK reads the files of `lamina convert` with every voxel in the right place, and resamples alike.
#include <cstring>
#include <random>

#include "cli/program.hpp"
#include "io/dicom_writer.hpp"
#include "io/fixture.hpp"
#include "peers/itk_peer.hpp"

namespace lamina::test {
namespace {

// Linear, so that resampling keeps it.
double field_at(const Vec3& mm) { return 20 * mm.x + 10 * mm.y - 5 * mm.z; }

class ItkReadsBack : public ProgramTest {
 protected:
  static constexpr Vec3 x_axis{0.6, 0.8, 0};
  static constexpr Vec3 y_axis{0, 0, -1};

  // Oblique slices of 10 x 12 pixels, each `shear` further along its columns for each millimetre along the normal.
  void write_series(const std::vector<double>& heights, double shear) const {
    for (const double height : heights) {
      const Vec3 position = Vec3{3, -4, 50} + (cross(x_axis, y_axis) + y_axis * shear) * height;
      std::vector<double> stored;
      for (int y = 0; y < 12; ++y) {
        for (int x = 0; x < 10; ++x)
          stored.push_back(std::round(10 * field_at(position + x_axis * (0.5 * x) + y_axis * (2.0 * y))));
      }
      DicomWriter slice(position, 0, {10, 12});
      write_file(folder / "scan" / std::to_string(height), slice.axes(x_axis, y_axis)
                                                               .set(0x00280030, "DS", "2\\0.5")
                                                               .set(0x00281053, "DS", "0.1")
                                                               .pixels(stored_as<std::int16_t>(stored))
                                                               .bytes());
    }
  }

  [[nodiscard]] nlohmann::json converted(const std::string& name, bool is_resampled) const {
    const Outcome outcome = lamina({"convert", "scan", name});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(outcome.err.find("resampled") != std::string::npos, is_resampled) << name;
    return bench::ask_itk({{"read", folder / name}});
  }

  // Returns how many voxels hold the field's value at the place where ITK puts them.
  static int count_in_place(const nlohmann::json& image) {
    const std::vector<int> size = image["size"];
    const std::vector<std::uint8_t> bytes = image["bytes"];
    const auto vector = [](const nlohmann::json& xyz) { return Vec3{xyz[0], xyz[1], xyz[2]}; };
    int count = 0;
    for (int i = 0; i < size[0] * size[1] * size[2]; ++i) {
      Vec3 place = vector(image["origin"]);
      for (int axis = 0, rest = i; axis < 3; rest /= size[axis++])
        place = place + vector(image["direction"][axis]) * (image["spacing"][axis].get<double>() * (rest % size[axis]));
      float value = 0;
      std::memcpy(&value, &bytes.at(4 * i), 4);
      count += std::abs(value - field_at(place)) < 0.1 ? 1 : 0;
    }
    return count;
  }
};

TEST_F(ItkReadsBack, AnObliqueVolumeInItsPlaceAndATiffWithItsSpacing) {
  write_series({0, 3, 6}, 0);
  for (const char* name : {"a.nii", "a.nii.gz", "a.nrrd", "a.mha"})
    EXPECT_EQ(count_in_place(converted(name, false)), 360) << name;
  const nlohmann::json tiff = converted("a.tif", false);
  EXPECT_EQ(tiff["bytes"], converted("a.mha", false)["bytes"]);
  EXPECT_NEAR(tiff["spacing"][0], 0.5, 1e-6);
  EXPECT_NEAR(tiff["spacing"][1], 2, 1e-6);
}

TEST_F(ItkReadsBack, ATiltedVolumeInItsPlace) {
  write_series({0, 4, 8}, 0.5);
  for (const char* name : {"a.nrrd", "a.mha"}) EXPECT_EQ(count_in_place(converted(name, false)), 360) << name;
  const nlohmann::json upright = converted("a.nii", true);
  EXPECT_EQ(upright["size"], (std::vector{10, 14, 3}));
  // The least value fills the corners outside the scan, and may happen to be the field's there.
  EXPECT_GE(count_in_place(upright), 360);
}

TEST_F(ItkReadsBack, AnUnevenVolumeInItsPlace) {
  write_series({0, 1, 3, 5}, 0);
  for (const char* name : {"a.nii", "a.nrrd", "a.mha"})
    EXPECT_EQ(count_in_place(converted(name, true)), 6 * 120) << name;
}

using ItkResamples = ProgramTest;

TEST_F(ItkResamples, AnObliqueVolumeToTheSameValuesWithNearestAndLinear) {
  std::mt19937 random(1);
  std::vector<double> noise(23 * 11 * 7);
  for (double& voxel : noise) voxel = std::uniform_int_distribution(-1000, 1000)(random);
  write_file(folder / "noise.mha",
             "NDims = 3\nDimSize = 23 11 7\nElementSpacing = 0.7 1.1 2.5\nOffset = 3 -4 50\n"
             "TransformMatrix = 0.6 0.8 0 -0.48 0.36 0.8 0.64 -0.48 0.6\n"
             "ElementType = MET_SHORT\nElementDataFile = LOCAL\n" +
                 stored_as<std::int16_t>(noise));
  for (const std::string interpolation : {"nearest", "linear"}) {
    for (Arguments arguments :
         {Arguments{"--resample", "0.53,1.71,0.97"}, Arguments{"--resample", "1.37", "--orientation", "RAS"}}) {
      arguments.insert(arguments.begin(), {"convert", "noise.mha", "out.mha", "--interpolation", interpolation,
                                           "--outside", "0", "--type", "float32"});
      SCOPED_TRACE(testing::PrintToString(arguments));
      ASSERT_EQ(lamina(arguments).exit_code, 0);
      const nlohmann::json grid = bench::ask_itk({{"read", folder / "out.mha"}});
      const std::vector<double> expected = bench::ask_itk({{"resample", folder / "noise.mha"},
                                                           {"size", grid["size"]},
                                                           {"spacing", grid["spacing"]},
                                                           {"origin", grid["origin"]},
                                                           {"axes", grid["direction"]},
                                                           {"is_nearest", interpolation == "nearest"},
                                                           {"threads", 1},
                                                           {"stride", 1}})["values"];
      EXPECT_GT(std::ranges::count_if(expected, [](double value) { return value != 0; }), 1000);
      EXPECT_THAT(values_of(load(folder / "out.mha").stack), testing::Pointwise(testing::DoubleNear(1e-3), expected));
    }
  }
}

using ItkMeasures = ProgramTest;

// The benchmark fails if a count, a mean, a deviation or an extreme differs.
TEST_F(ItkMeasures, TheSameNumbersForAHundredLabels) {
  std::mt19937 random(2);
  std::vector<double> noise(40 * 30 * 20);
  for (double& voxel : noise) voxel = std::uniform_int_distribution(-1000, 3000)(random);
  write_file(folder / "noise.mha",
             "NDims = 3\nDimSize = 40 30 20\nElementSpacing = 0.7 1.1 2.5\n"
             "ElementType = MET_SHORT\nElementDataFile = LOCAL\n" +
                 stored_as<std::int16_t>(noise));
  const Outcome outcome = run("lamina-bench", {"labels", "--input", "noise.mha", "--rounds", "1", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const nlohmann::json results = nlohmann::json::parse(outcome.out);
  EXPECT_GT(results.at("triangles"), results.at("ten_triangles"));
}

}  // namespace
}  // namespace lamina::test
