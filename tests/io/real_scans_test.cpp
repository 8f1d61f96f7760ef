#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "fixture.hpp"

namespace lamina::test {
namespace {

using RealScans = IoTest;

void expect_as_listed(const std::filesystem::path& path, const nlohmann::json& expected) {
  const Catalog catalog = Catalog::open(path);
  EXPECT_THAT(catalog.skipped(), testing::IsEmpty());
  const nlohmann::json& size = expected.at("size");
  EXPECT_EQ(catalog.series()[0].extent, (Extent{size[0], size[1], size[2]}));
  EXPECT_EQ(catalog.series()[0].frames, expected.at("frames").get<int>());

  const Snapshot snapshot = catalog.load().stack.snapshot();
  for (const nlohmann::json& probe : expected.at("probes")) {
    const nlohmann::json& at = probe.at("at");
    const std::optional<Index> voxel = snapshot.placement().voxel_at({at[0], at[1], at[2]});
    const double value = probe.at("value");
    EXPECT_NEAR(voxel ? snapshot.value(*voxel) : NAN, value, 1e-3 + 1e-6 * std::abs(value)) << at.dump();
  }
}

TEST_F(RealScans, AreReadRightOrRefusedWithTheirCause) {
  LAMINA_REQUIRE_REAL_SCANS();
  const std::map<std::string, std::string> refused{{"mosaic-sagittal", "Siemens mosaic"},
                                                   {"mr-time-series", "repeated positions"},
                                                   {"mr-enhanced", "enhanced multi-frame"},
                                                   {"liver-seg.dcm", "segmentation"}};
  const std::filesystem::path scans = real_scans().value_or("");
  const nlohmann::json cases = nlohmann::json::parse(std::ifstream(scans / "expected.json"));
  ASSERT_FALSE(cases.empty());
  for (const nlohmann::json& expected : cases) {
    const std::string input = expected.at("input");
    SCOPED_TRACE(input);
    if (refused.contains(input)) {
      EXPECT_THAT([&] { return load(scans / input); }, throws<Unsupported>(refused.at(input)));
    } else {
      expect_as_listed(scans / input, expected);
    }
  }
}

}  // namespace
}  // namespace lamina::test
