#include <nlohmann/json.hpp>
#include <random>

#include "cli/program.hpp"
#include "io/dicom_writer.hpp"
#include "io/fixture.hpp"
#include "io/servers.hpp"

namespace lamina::test {
namespace {

using testing::HasSubstr;
using Inputs = ProgramTest;

TEST_F(Inputs, RawDataTakesItsSizeTypeAndSpacingFromFlags) {
  write_file(folder / "v", stored_as<std::uint16_t>(counting(6, 300), true));
  for (const std::string spacing : {"2,2,5um", "2,2,5\u00B5m", "0.002,0.002,0.005"}) {
    EXPECT_EQ(json_of({"info", "v", "--raw-size", "3x1x2", "--raw-type", "uint16be", "--spacing", spacing, "--at",
                       "0.004,0,0.005"})["values"][0],
              305);
  }
  expect_refusal({"info", "v", "--raw-size", "3x2", "--raw-type", "uint8"}, 2, "--raw-size");
  expect_refusal({"info", "v", "--raw-size", "3x2x2"}, 2, "--raw-type");
  expect_refusal({"info", "v", "--raw-size", "3x2x2", "--raw-type", "word"}, 2, "uint16");
  expect_refusal({"info", "v", "--raw-size", "3x2x9", "--raw-type", "uint8"}, 1, "has 12 bytes");
  expect_refusal({"info", "v", "--spacing", "0,5"}, 2, "--spacing");
}

TEST_F(Inputs, ConvertWritesAllFramesOrTheOneAskedFor) {
  for (int i = 0; i < 4; ++i)
    write_file(folder / "times" / std::to_string(i),
               DicomWriter({0, 0, 1.0 * (i % 2)}, 100 * i).set(0x00200013, "IS", std::to_string(i)).bytes());
  EXPECT_EQ(lamina({"convert", "times", "all.nii.gz"}).exit_code, 0);
  EXPECT_EQ(lamina({"convert", "times", "one.nrrd", "--frame", "1"}).exit_code, 0);
  EXPECT_EQ(json_of({"info", "all.nii.gz", "--frame", "1", "--at", "0,0,1"})["values"][0], 300);
  EXPECT_EQ(json_of({"info", "one.nrrd", "--at", "0,0,1"})["values"][0], 300);
  expect_refusal({"convert", "times", "a.dcm"}, 2, "does not end in");
  expect_refusal({"convert", "one.nrrd", "./one.nrrd"}, 2, "INPUT itself");
  expect_refusal({"convert", "times", "nowhere/a.nii"}, 1, "does not exist");
  expect_refusal({"convert", "times", "a.nii", "--suv"}, 1, "not DICOM PET");
}

TEST_F(Inputs, DamagedCompressedPixelsCostOnlyTheirOwnFiles) {
  std::mt19937 random(7);
  for (const char* codec : {syntax::jpeg_lossless, syntax::jpeg_ls, syntax::jpeg_2000, syntax::rle}) {
    for (int z = 0; z < 40; ++z) {
      std::string file = DicomWriter({0, 0, 1.0 * z}, 0, {32, 32}).bytes(codec);
      const std::size_t pixels = file.find(std::string("\xE0\x7F\x10\0", 4)) + 28;
      for (int i = 0; i < z % 4 * 2; ++i)
        file[pixels + random() % std::min<std::size_t>(120, file.size() - pixels - 12)] = static_cast<char>(random());
      write_file(folder / "scan" / std::to_string(z), file);
    }
    Arguments arguments{"info", "scan", "--json"};
    for (int z = 0; z < 40; z += 4) arguments.push_back("--at=5,1," + std::to_string(z));
    const Outcome outcome = lamina(arguments);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(nlohmann::json::parse(outcome.out)["values"], std::vector<double>(10, 37));
    EXPECT_THAT(outcome.err, testing::MatchesRegex("(lamina: warning: [^\n]+\n)*"));
  }
}

TEST_F(Inputs, AUrlListsTheServersSeriesAndFetchesOneWithTheToken) {
  const FakeServer server([](const std::string& request) {
    if (request.find("Bearer secret") == std::string::npos) return FakeServer::reply(401);
    if (request.find("offset=") != std::string::npos)
      return FakeServer::reply(
          200,
          R"([{"0020000D": {"Value": ["1"]}, "0020000E": {"Value": ["2"]}, "0008103E": {"Value": ["Head\u001b"]}}])");
    return FakeServer::reply(200, "--b\r\n\r\n" + DicomWriter().bytes() + "\r\n--b--",
                             "Content-Type: multipart/related; boundary=b\r\n");
  });
  const Arguments token{"LAMINA_DICOMWEB_TOKEN=secret"};
  EXPECT_THAT(run("lamina", {"info", server.url}, token).out,
              testing::AllOf(HasSubstr("Head \n"), HasSubstr(server.url + "/studies/1/series/2")));
  EXPECT_THAT(run("lamina", {"info", server.url, "--at", "3,2,0"}, token).out, HasSubstr("mm: 11"));
  expect_refusal({"info", server.url}, 1, "needs a token");
}

}  // namespace
}  // namespace lamina::test
