#include <cmath>
#include <numbers>
#include <random>

#include "dicom_writer.hpp"
#include "fixture.hpp"

namespace lamina::test {
namespace {

class Suv : public IoTest {
 protected:
  // 5000 Bq/ml, in 80 kg that were given 400 MBq with a half-life of one hour.
  static DicomWriter pet(const std::string& injected, const std::string& scanned, const std::string& moment = "") {
    DicomWriter file({}, 2500, {1, 1});
    file.set(0x00080060, "CS", "PT")
        .set(0x00281053, "DS", "2")
        .set(0x00541001, "CS", "BQML")
        .set(0x00541102, "CS", "START");
    file.set(0x00101030, "DS", "80").set(0x00080031, "TM", scanned).set(0x00080032, "TM", scanned);
    return file.items(0x00540016, {DicomWriter::item()
                                       .set(0x00181072, "TM", injected)
                                       .set(0x00181078, "DT", moment)
                                       .set(0x00181074, "DS", "4e8")
                                       .set(0x00181075, "DS", "3600")});
  }

  [[nodiscard]] double suv_of(const DicomWriter& file) const {
    return values_of(load_bytes(file.bytes(), {.suv = true}).stack).front();
  }
};

TEST_F(Suv, IsTheActivityOverTheDecayedDoseForEachGram) {
  const Stack stored = load_bytes(pet("100000", "110000").bytes()).stack;
  EXPECT_THAT(values_of(stored), ElementsAre(5000));
  EXPECT_EQ(stored.metadata().unit, "Bq/ml");
  EXPECT_NEAR(suv_of(pet("100000", "110000.00")), 2, 1e-9);
  EXPECT_NEAR(suv_of(pet("2330", "013000")), 4, 1e-9) << "across midnight";
  EXPECT_NEAR(suv_of(pet("100000", "110000").set(0x00080031, "TM", "150000")), 2, 1e-9) << "made again later";
  EXPECT_NEAR(suv_of(pet("100000", "110000").set(0x00541102, "CS", "ADMIN")), 1, 1e-9);
  EXPECT_EQ(suv_of(pet("", "").set(0x00541001, "CS", "GML")), 5000);
}

TEST_F(Suv, PutsTheInjectionOnTheScannersClock) {
  EXPECT_NEAR(suv_of(pet("", "110000", "20200101090000+0000").set(0x00080201, "SH", "+0100")), 2, 1e-9);
  EXPECT_NEAR(suv_of(pet("", "110000", "20200101153000+0030").set(0x00080201, "SH", "-0500")), 2, 1e-9);
  EXPECT_NEAR(suv_of(pet("100000", "110000", "20200101090000+0000")), 2, 1e-9);
  EXPECT_NEAR(suv_of(pet("100000", "110000", "20200101+0100")), 2, 1e-9);
}

TEST_F(Suv, WarnsIfTheSeriesBeginsLongBeforeItsAcquisitionAndTheInjection) {
  EXPECT_THAT(load_bytes(pet("100000", "110000").set(0x00080031, "TM", "095000").bytes()).warnings,
              testing::Contains(testing::HasSubstr("before the injection")));
}

TEST_F(Suv, IsRefusedWithWhatIsMissing) {
  const auto expect_refused = [&](const DicomWriter& file, const char* cause) {
    EXPECT_FALSE(Catalog::open(write("scan", file.bytes())).series()[0].has_suv);
    EXPECT_THAT([&] { return suv_of(file); }, throws<InvalidArgument>(cause));
  };
  expect_refused(pet("100000", "110000").erase(0x00101030), "Patient's Weight");
  expect_refused(pet("", "110000"), "time from the injection");
  expect_refused(pet("100000", "110000").set(0x00541001, "CS", "CNTS"), "\"CNTS\"");
  expect_refused(pet("100000", "110000").set(0x00280051, "CS", "DECY"), "attenuation");
  expect_refused(DicomWriter(), "not DICOM PET");
}

TEST_F(Suv, TakesGesPrivateTimeWhereTheSeriesTimeWasOverwritten) {
  DicomWriter file = pet("100000", "130000");
  file.set(0x00080031, "TM", "170000").set(0x00090010, "LO", "GEMS_PETD_01").set(0x0009100D, "DT", "20200101120000");
  EXPECT_NEAR(suv_of(file), 4, 1e-9);
  EXPECT_NEAR(suv_of(file.set(0x00090010, "LO", "OTHER")), 8, 1e-9);
}

TEST_F(Suv, CorrectsAllBedPositionsToOneMoment) {
  for (int z = 0; z < 2; ++z) {
    DicomWriter file = pet("100000", z == 0 ? "120000" : "110000");
    write(std::to_string(z), file.position({0, 0, 1.0 * z}).set(0x00080031, "TM", "150000").bytes());
  }
  const auto [stack, warnings] = load(folder(), {.suv = true});
  EXPECT_THAT(values_of(stack), testing::Each(testing::DoubleNear(2, 1e-9)));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("first acquisition")));
}

TEST_F(Suv, FindsTheScansStartFromTheFrameReferenceTime) {
  DicomWriter file = pet("100000", "120000");
  file.set(0x00080031, "TM", "170000").set(0x00080070, "LO", "GE MEDICAL SYSTEMS").set(0x00541300, "DS", "3600000");
  EXPECT_NEAR(suv_of(file), 2, 1e-9);
}

TEST_F(Suv, CorrectsValuesThatDecayedDuringTheirFrame) {
  // Over one half-life, the mean of 2^-t is 1 / (2 ln 2).
  DicomWriter file = pet("100000", "110000").set(0x00541102, "CS", "NONE");
  EXPECT_THAT([&] { return suv_of(file); }, throws<InvalidArgument>("Actual Frame Duration"));
  EXPECT_NEAR(suv_of(file.set(0x00181242, "IS", "3600000")), 2 * 2 * std::numbers::ln2, 1e-9);
}

TEST_F(Suv, TurnsOtherKindsIntoBodyWeight) {
  const auto body_weight_over = [&](const char* unit, const char* type, const char* sex) {
    DicomWriter file = pet("", "");
    file.set(0x00541001, "CS", unit).set(0x00541006, "CS", type).set(0x00100040, "CS", sex);
    return 80 * 5000 / suv_of(file.set(0x00101020, "DS", "2"));
  };
  // For 80 kg and 200 cm, weight over height is 0.4, and the body mass index is 20.
  EXPECT_NEAR(body_weight_over("GML", "LBM", "M"), 88 - 19.2, 1e-9);
  EXPECT_NEAR(body_weight_over("GML", "LBMJAMES128", "M"), 88 - 20.48, 1e-9);
  EXPECT_NEAR(body_weight_over("GML", "LBM", "F"), 85.6 - 23.68, 1e-9);
  EXPECT_NEAR(body_weight_over("GML", "LBMJANMA", "M"), 741'600 / 11'000.0, 1e-9);
  EXPECT_NEAR(body_weight_over("GML", "IBW", "F"), 45.5 + 43.68, 1e-9);
  EXPECT_NEAR(body_weight_over("CM2ML", "BSA", ""), 21.55, 0.01);
}

TEST_F(Suv, UsesPhilipsFactorsForCounts) {
  DicomWriter file = pet("100000", "110000");
  file.set(0x00541001, "CS", "CNTS").set(0x70530010, "LO", "Philips PET Private Group");
  EXPECT_NEAR(suv_of(file.set(0x70531009, "DS", "3")), 6, 1e-9);
  EXPECT_NEAR(suv_of(file.set(0x70531000, "DS", "0.001")), 5, 1e-9);
}

TEST_F(Suv, WarnsWhenItTakesANumberForAnotherUnit) {
  DicomWriter file = pet("100000", "110000").set(0x00101030, "DS", "80000");
  const auto [stack, warnings] = load_bytes(replaced(file.bytes(), "4e8", "400"), {.suv = true});
  EXPECT_NEAR(values_of(stack).front(), 2, 1e-9);
  EXPECT_THAT(warnings, testing::AllOf(Contains(HasSubstr("grams")), Contains(HasSubstr("megabecquerels"))));
}

TEST_F(Suv, DependsOnlyOnTheDelayAtAnyTimeOfDay) {
  const auto clock = [](int minutes) {
    return std::to_string(10'000 + minutes / 60 % 24 * 100 + minutes % 60).substr(1);
  };
  std::mt19937 random(3);
  for (int round = 0; round < 100; ++round) {
    const int injected = std::uniform_int_distribution(0, 24 * 60 - 1)(random);
    const int delay = std::uniform_int_distribution(0, 300)(random);
    EXPECT_NEAR(suv_of(pet(clock(injected), clock(injected + delay))), std::exp2(delay / 60.0), 1e-9) << injected;
  }
}

}  // namespace
}  // namespace lamina::test
