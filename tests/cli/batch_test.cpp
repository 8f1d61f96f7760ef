#include <algorithm>
#include <csignal>
#include <map>
#include <nlohmann/json.hpp>

#include "cli/program.hpp"
#include "io/dicom_writer.hpp"
#include "io/fixture.hpp"
#include "io/servers.hpp"

namespace lamina::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class Batch : public ProgramTest {
 protected:
  static Arguments job(const std::string& cohort = "cohort", const std::string& size = "16x16") {
    return {"batch", cohort, "-o", "out", "--size", size, "--mode", "mip", "--ortho", "--window", "255,127.5"};
  }

  // A cube of one value, which is then the grey of its picture.
  void write_study(const std::string& name, int value, int missing_bytes = 0) const {
    write_file(folder / "cohort" / name,
               "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 8 8 8\nspacings: 1 1 1\nencoding: raw\n\n" +
                   std::string(512 - missing_bytes, static_cast<char>(value)));
  }

  void write_200_studies_with_10_damaged() const {
    for (int i = 0; i < 200; ++i) write_study("study" + std::to_string(i) + ".nrrd", i, i % 20 == 7 ? 100 : 0);
  }

  void expect_190_pictures_and_10_errors(const Outcome& outcome) const {
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.out, HasSubstr("190 drawn, 10 failed"));
    EXPECT_EQ(pictures().size(), 190);
    const std::string csv = read_file(folder / "out/results.csv");
    EXPECT_EQ(std::ranges::count(csv, '\n'), 201);
    for (int i = 0; i < 200; ++i) {
      const std::string name = "study" + std::to_string(i);
      if (i % 20 == 7) {
        const std::string row = name + ".nrrd\",[0-9]*,error,\"\",\"[^\n]*";
        EXPECT_THAT(csv, testing::ContainsRegex(row + name));
      } else {
        EXPECT_EQ(read_picture("out/" + name + ".png").middle()[0], i);
      }
    }
  }

  // The program writes this many pictures, and is killed in the middle of the next.
  [[nodiscard]] Outcome killed_after(int whole_pictures, const Arguments& command) const {
    return run("lamina", command, signal_in_write(SIGKILL, "\x89PNG", whole_pictures));
  }

  [[nodiscard]] std::map<std::string, fs::file_time_type> pictures() const {
    std::map<std::string, fs::file_time_type> found;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder / "out", ignored)) {
      const std::string name = entry.path().filename();
      if (name.ends_with(".png") && !name.starts_with('.')) found[name] = entry.last_write_time();
    }
    return found;
  }
};

TEST_F(Batch, GoesOnAfterAKillAndNamesEveryDamagedStudy) {
  write_200_studies_with_10_damaged();
  ASSERT_EQ(killed_after(95, job()).exit_code, -1);
  const auto halfway = pictures();
  EXPECT_EQ(halfway.size(), 95);
  expect_190_pictures_and_10_errors(lamina(job()));
  const auto all = pictures();
  for (const auto& [name, written] : halfway) EXPECT_TRUE(all.at(name) == written) << name << " was drawn again";
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "out"), {}), 190 + 3);
}

TEST_F(Batch, RunsAcrossRanks) {
  if (!has_mpi()) GTEST_SKIP() << "lamina-mpi is not built";
  write_200_studies_with_10_damaged();
  // A killed run leaves its claims, which must keep no study from being drawn.
  fs::create_directories(folder / "out/.finished/claims/0");
  expect_190_pictures_and_10_errors(lamina_mpi(3, job()));
  EXPECT_FALSE(fs::exists(folder / "out/.finished/claims"));
  const auto first = pictures();
  expect_190_pictures_and_10_errors(lamina(job()));
  EXPECT_EQ(pictures(), first);
}

TEST_F(Batch, DrawsAgainWhatChangedAndDropsThePictureOfAStudyThatNowFails) {
  for (const char* name : {"a.nrrd", "b.nrrd", "c.nrrd"}) write_study(name, 10);
  ASSERT_EQ(lamina(job()).exit_code, 0);
  const auto first = pictures();
  write_study("b.nrrd", 99);
  write_study("c.nrrd", 10, 1);
  EXPECT_EQ(lamina(job()).exit_code, 1);
  EXPECT_EQ(pictures().at("a.png"), first.at("a.png"));
  EXPECT_EQ(read_picture("out/b.png").middle()[0], 99);
  EXPECT_FALSE(pictures().contains("c.png"));
  EXPECT_EQ(lamina(job("cohort", "9x9")).exit_code, 1);
  EXPECT_EQ(read_picture("out/a.png").size, (Size{9, 9}));
}

TEST_F(Batch, DrawsEverySeriesOfAStudyOnce) {
  write_study("two/a.nrrd", 10);
  write_study("two/b.nrrd", 20);
  write_scan("cohort");
  write_file(folder / "cohort/notes.txt", "no scan");
  EXPECT_THAT(lamina(job()).out, HasSubstr("3 drawn, 0 failed"));
  EXPECT_EQ(read_picture("out/two+0.png").middle()[0], 10);
  EXPECT_EQ(read_picture("out/two+1.png").middle()[0], 20);
}

TEST_F(Batch, ReadsAListAsAnyEditorSavesIt) {
  write_study("a b.nrrd", 10);
  write_study("é.nrrd", 20);
  for (const std::string list : {"cohort/a b.nrrd\ncohort/é.nrrd",
                                 "\xEF\xBB\xBF"
                                 "cohort/a b.nrrd\r\n\r\ncohort/é.nrrd\r\n",
                                 "# two\r \"cohort/a b.nrrd\"\t\rcohort/é.nrrd\rcohort/é.nrrd\r"}) {
    write_file(folder / "list.txt", list);
    EXPECT_THAT(lamina(job("list.txt")).out, HasSubstr("2 drawn, 0 failed"));
  }
  write_file(folder / "list.txt", std::string("\xFF\xFE"
                                              "a\0",
                                              4));
  expect_refusal(job("list.txt"), 1, "not UTF-8");
}

TEST_F(Batch, KeepsNamesAsTextInThePageAndTheTable) {
  write_study("=1+1.nrrd", 10);
  write_study("<img src=x>\"#.nrrd", 20);
  write_study("<b>.nrrd", 20, 1);
  EXPECT_THAT(lamina(job()).out, HasSubstr("2 drawn, 1 failed"));
  const std::string page = read_file(folder / "out/index.html");
  EXPECT_THAT(page, Not(testing::AnyOf(HasSubstr("<img src=x"), HasSubstr("<b>.nrrd"))));
  EXPECT_THAT(page, HasSubstr("src=\"_img%20src%3Dx__%23.png\""));
  const std::string csv = read_file(folder / "out/results.csv");
  EXPECT_THAT(csv, testing::AllOf(HasSubstr("\"'=1+1.nrrd\""), Not(HasSubstr("\"="))));
}

TEST_F(Batch, RefusesAWrongCommandBeforeAnyStudy) {
  write_study("a.nrrd", 10);
  expect_refusal(job("nowhere"), 1, "nowhere does not exist");
  expect_refusal({"batch", "cohort", "-o", "cohort"}, 2, "another folder");
  expect_refusal({"batch", "cohort", "-o", "out", "--format", "mp4"}, 2, "--movie");
  expect_refusal({"batch", "cohort", "-o", "out", "--mode", "mop"}, 2, "mop");
  expect_refusal({"batch", "cohort", "-o", "out", "--gpu-memory", "much"}, 2, "--gpu-memory");
  expect_refusal({"batch", "cohort", "-o", "out", "--mask", "nothing"}, 1, "nothing does not exist");
}

TEST_F(Batch, NamesADamagedVolumeBesideAGoodOneAndPassesOverAnEarlierGallery) {
  write_study("two/good.nrrd", 10);
  write_study("two/bad.nrrd", 10, 1);
  EXPECT_THAT(lamina({"batch", "cohort", "-o", "cohort/first", "--size", "8x8"}).out, HasSubstr("1 drawn, 1 failed"));
  EXPECT_THAT(lamina(job()).out, HasSubstr("1 drawn, 1 failed, 1 with warnings"));
  EXPECT_THAT(read_file(folder / "out/results.csv"), testing::ContainsRegex(",error,[^\n]*bad.nrrd"));
}

TEST_F(Batch, DrawsAgainAListedHeaderWhoseDataChanged) {
  write_file(folder / "v.nhdr", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 8 8 8\nencoding: raw\ndata file: v.raw\n");
  write_file(folder / "list.txt", "v.nhdr");
  for (const char value : {10, 20}) {
    write_file(folder / "v.raw", std::string(512 + value, value));
    ASSERT_EQ(lamina(job("list.txt")).exit_code, 0);
    EXPECT_EQ(read_picture("out/v.png").middle()[0], value);
  }
}

TEST_F(Batch, TrustsNoPictureOfAStudyThatAKilledRunHadBegun) {
  for (int i = 0; i < 3; ++i) write_study("many/" + std::to_string(i) + ".nrrd", 10);
  ASSERT_EQ(lamina(job()).exit_code, 0);
  ASSERT_EQ(killed_after(1, job("cohort", "9x9")).exit_code, -1);
  ASSERT_EQ(read_picture("out/many+0.png").size, (Size{9, 9}));
  ASSERT_EQ(lamina(job()).exit_code, 0);
  EXPECT_EQ(read_picture("out/many+0.png").size, (Size{16, 16}));
}

// Slice `z` of series 2.25.`number`, all of whose values are that number.
std::string numbered_slice(int number, int z) {
  return DicomWriter({0, 0, 1.0 * z}, 0, {4, 4})
      .series("2.25." + std::to_string(number))
      .set(0x00281052, "DS", "0")
      .set(0x00281053, "DS", "1")
      .pixels(stored_as<std::int16_t>(std::vector<double>(16, number)))
      .bytes();
}

TEST_F(Batch, TellsApartTheSeriesOfOneFlatFolder) {
  for (int i = 0; i < 9; ++i) write_file(folder / "cohort" / std::to_string(i), numbered_slice(10 + i % 3, i / 3));
  EXPECT_THAT(lamina(job()).out, HasSubstr("3 drawn, 0 failed"));
  for (int i = 0; i < 3; ++i) EXPECT_EQ(read_picture("out/" + std::to_string(i) + ".png").middle()[0], 10 + i);
}

TEST_F(Batch, NamesALoneSeriesAfterItsFolder) {
  for (int i = 0; i < 6; ++i)
    write_file(folder / (i < 3 ? "a" : "b") / std::to_string(i % 3), numbered_slice(10 + i / 3, i));
  for (const char* name : {"a", "b/"}) ASSERT_EQ(lamina(job(name)).exit_code, 0);
  EXPECT_EQ(read_picture("out/a.png").middle()[0], 10);
  EXPECT_EQ(read_picture("out/b.png").middle()[0], 11);
}

TEST_F(Batch, SaysItsBackEndAndEachWarningOnceAndWhatItSkips) {
  for (const char* name : {"a.nrrd", "b.nrrd"}) write_study(name, 10);
  const std::string said = lamina(job()).err;
  EXPECT_THAT(said,
              testing::MatchesRegex("lamina: back end [^\n]*\nlamina: warning: a.nrrd: [^\n]*orientation[^\n]*\n"));
  EXPECT_THAT(lamina(job()).err, HasSubstr("skipping 2 of 2 studies"));
}

TEST_F(Batch, DrawsEverySeriesOfAServerAndKeepsItsPasswordToItself) {
  const FakeServer server([](const std::string& request) {
    const auto match = [](const char* uid) {
      return R"({"0020000D": {"Value": ["1.2"]}, "0020000E": {"Value": [")" + std::string(uid) + "\"]}}";
    };
    const std::size_t uid = request.find("/series/2.25.");
    if (uid == std::string::npos) return FakeServer::reply(200, "[" + match("2.25.10") + "," + match("2.25.20") + "]");
    return FakeServer::reply(200,
                             "--b\r\n\r\n" + numbered_slice(std::stoi(request.substr(uid + 13)), 0) + "\r\n--b--\r\n",
                             "Content-Type: multipart/related; boundary=b\r\n");
  });
  const std::string url = "http://me:SECRET@" + server.url.substr(7);
  write_file(folder / "list.txt", url + "/studies/1.2\n");
  EXPECT_THAT(lamina(job("list.txt")).out, HasSubstr("2 drawn, 0 failed"));
  EXPECT_EQ(read_picture("out/2.25.10.png").middle()[0], 10);
  EXPECT_EQ(read_picture("out/2.25.20.png").middle()[0], 20);

  write_file(folder / "list.txt", url + "/studies/1.2/series/2.25.10/?key=SECRET\n");
  EXPECT_THAT(lamina({"batch", "list.txt", "-o", "out", "--series", "1"}).err, HasSubstr("there is no series 1"));
  EXPECT_THAT(read_file(folder / "out/results.csv") + read_file(folder / "out/index.html"), Not(HasSubstr("SECRET")));
}

TEST_F(Batch, KeepsASecondRunOutOfItsGalleryUntilItEndsOrIsKilled) {
  for (int i = 0; i < 200; ++i) write_study(std::to_string(i) + ".nrrd", 10);
  const Outcome first = run("lamina", job("cohort", "999x999"), {}, [&](int process) {
    EXPECT_TRUE(eventually([&] { return !pictures().empty(); }));
    kill(process, SIGSTOP);
    expect_refusal(job(), 1, "out is in use by another lamina batch");
    kill(process, SIGKILL);
  });
  ASSERT_EQ(first.exit_code, -1);
  EXPECT_THAT(lamina(job()).out, HasSubstr("200 drawn"));
}

TEST_F(Batch, DrawsAgainAPictureThatIsEmptyCutOrAnothers) {
  for (const char* name : {"a.nrrd", "b.nrrd", "c.nrrd"}) write_study(name, 10);
  write_study("d.nrrd", 99);
  ASSERT_EQ(lamina(job()).exit_code, 0);
  const std::string whole = read_file(folder / "out/a.png");
  write_file(folder / "out/a.png", "");
  write_file(folder / "out/b.png", whole.substr(0, whole.size() - 1));
  write_file(folder / "out/c.png", read_file(folder / "out/d.png"));
  EXPECT_THAT(lamina(job()).err, HasSubstr("skipping 1 of 4"));
  for (const char* name : {"a.png", "b.png", "c.png"}) EXPECT_EQ(read_file(folder / "out" / name), whole);
}

TEST_F(Batch, ResumesRecordsWithNoChecksumAndChecksHowTheirPicturesEnd) {
  for (const char* name : {"a.nrrd", "b.nrrd", "c.nrrd"}) write_study(name, 10);
  for (const std::string format : {"png", "jpg", "gif", "mp4"}) {
    SCOPED_TRACE(format);
    Arguments command = job();
    command.insert(command.end(), {"--format", format});
    if (format == "gif" || format == "mp4") {
      if (!fs::exists(LAMINA_FFMPEG)) continue;
      command.insert(command.end(), {"--movie", "turntable", "--movie-frames", "2"});
    }
    ASSERT_EQ(lamina(command).exit_code, 0);
    for (const char* name : {"a.json", "b.json", "c.json"}) {
      auto record = nlohmann::json::parse(read_file(folder / "out/.finished" / name));
      record.erase("layers_stamp");
      record["results"][0].erase("checksum");
      write_file(folder / "out/.finished" / name, record.dump());
    }
    const fs::path cut = folder / ("out/b." + format);
    fs::resize_file(folder / ("out/a." + format), 0);
    fs::resize_file(cut, fs::file_size(cut) - 5);
    EXPECT_THAT(lamina(command).err, HasSubstr("skipping 1 of 3"));
  }
}

TEST_F(Batch, DrawsAgainWhenTheDataFileOfAMaskChanges) {
  write_study("a.nrrd", 10);
  write_file(folder / "m.nhdr", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 8 8 8\nencoding: raw\ndata file: m.raw\n");
  Arguments command = job();
  command.insert(command.end(), {"--mask", "m.nhdr"});
  for (const char shown : {1, 0}) {
    write_file(folder / "m.raw", std::string(512 + shown, shown));
    ASSERT_EQ(lamina(command).exit_code, 0);
    EXPECT_EQ(read_picture("out/a.png").middle()[0], 10 * shown);
  }
}

TEST_F(Batch, TakesNoGalleryInsideAStudyForAPartOfIt) {
  for (const char* name : {"1.nrrd", "2.nrrd", "3/scan.nrrd"}) write_study(name, 10);
  const Arguments inside{"batch", "cohort", "-o", "cohort/3/gallery", "--size", "16x16"};
  EXPECT_THAT(lamina(inside).out, HasSubstr("3 drawn, 0 failed"));
  EXPECT_THAT(lamina(inside).err, HasSubstr("skipping 3 of 3"));
  for (int i = 0; i < 2; ++i)
    EXPECT_THAT(lamina({"batch", "cohort", "-o", "cohort/runs/1", "--size", "8x8"}).out,
                HasSubstr("3 drawn, 0 failed"));
  EXPECT_THAT(lamina(job()).out, HasSubstr("3 drawn, 0 failed"));
  EXPECT_THAT(read_file(folder / "out/results.csv"), Not(HasSubstr("gallery")));
}

TEST_F(Batch, NamesEachPictureInTheTableAndPrintsOnlyPlainUtf8) {
  const std::string reversing = "\xE2\x80\xAE";  // NOLINT(misc-misleading-bidirectional): U+202E is under test.
  for (const char* name : {"-a.nrrd", "=b.nrrd", "M\xFCller.nrrd"}) write_study(name, 10);
  write_study("c" + reversing + "d.nrrd", 10);
  write_study("\xE9" + reversing + ".nrrd", 10, 1);
  Arguments command = job();
  command.emplace_back("--timings");
  const std::string said = lamina(command).err;
  const std::string csv = read_file(folder / "out/results.csv");
  for (const std::string name : {"./-a.png", "./=b.png", "M\uFFFDller.png", "c d.png"}) {
    EXPECT_THAT(csv, HasSubstr(",\"" + name + "\","));
    EXPECT_EQ(read_picture("out/" + name).middle()[0], 10);
  }
  for (const std::string& text : {said, csv, read_file(folder / "out/index.html")})
    EXPECT_THAT(text, Not(testing::AnyOf(HasSubstr(reversing), HasSubstr("\xFC"), HasSubstr("\xE9"))));
}

TEST_F(Batch, RenamesAFinishedPictureWhoseNameIsLatin1) {
  write_study("M\xFCller.nrrd", 10);
  ASSERT_EQ(lamina(job()).exit_code, 0);
  const auto first = pictures();
  fs::rename(folder / "out/M\uFFFDller.png", folder / "out/M\xFCller.png");
  fs::rename(folder / "out/.finished/M\uFFFDller.json", folder / "out/.finished/M\xFCller.json");
  EXPECT_THAT(lamina(job()).err, HasSubstr("skipping 1 of 1"));
  EXPECT_EQ(pictures(), first);
}

}  // namespace
}  // namespace lamina::test
