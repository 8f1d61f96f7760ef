// The program when a signal comes, a disk fills, a mapped scan shrinks or ffmpeg fails.
#include <csignal>
#include <fstream>

#include "cli/program.hpp"

namespace lamina::test {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAre;

class Faults : public ProgramTest {
 protected:
  // The scan has 64 MiB, so that the program maps it into memory instead of reading it.
  Faults() {
    const std::string head =
        "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 512 512 256\nspacings: 1 1 1\nencoding: raw\n\n";
    write_file(folder / "scan.nrrd", head);
    std::filesystem::resize_file(folder / "scan.nrrd", head.size() + 64 * mebibyte);
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) all.push_back(entry.path().filename());
    return all;
  }

  [[nodiscard]] bool is_writing(int process) const {
    std::error_code ended;
    std::filesystem::directory_iterator entry("/proc/" + std::to_string(process) + "/fd", ended);
    for (; !ended && entry != std::filesystem::directory_iterator(); entry.increment(ended)) {
      std::error_code closed;
      const std::filesystem::path target = read_symlink(entry->path(), closed);
      if (target.parent_path() == canonical(folder.path()) && target.filename() != "scan.nrrd" &&
          file_size(entry->path(), closed) > 0 && !closed)
        return true;
    }
    return false;
  }

  // Starts a very long movie, and calls `interrupt` with its process once `has_begun` holds.
  [[nodiscard]] Outcome render_movie(const std::string& name, const std::function<bool()>& has_begun,
                                     const std::function<void(int)>& interrupt, Arguments environment = {}) const {
    const Arguments job{"render", "scan.nrrd", "-o",      name,        "--mode",         "mean",   "--window",  "2,0",
                        "--size", "32x32",     "--movie", "turntable", "--movie-frames", "100000", "--backend", "cpu"};
    return run("lamina", job, std::move(environment), [&](int process) {
      EXPECT_TRUE(eventually(has_begun));
      interrupt(process);
    });
  }
};

TEST_F(Faults, AKillOrCtrlCDuringAWriteLeavesTheEarlierFileAndNothingElse) {
  // So large that the write is still going on when the signal comes.
  const std::string head =
      "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1024 1024 16000\nspacings: 1 1 1\nencoding: raw\n\n";
  write_file(folder / "scan.nrrd", head);
  std::filesystem::resize_file(folder / "scan.nrrd", head.size() + 16'000 * mebibyte);
  write_file(folder / "out.nii.gz", "earlier");
  for (const int signal : {SIGKILL, SIGINT}) {
    const Outcome outcome = run("lamina", {"convert", "scan.nrrd", "out.nii.gz"}, {}, [&](int process) {
      EXPECT_TRUE(eventually([&] { return is_writing(process); }));
      kill(process, signal);
    });
    EXPECT_EQ(outcome.exit_code, -1);
    if (signal == SIGINT) {
      EXPECT_THAT(outcome.err, HasSubstr("lamina: interrupted"));
    }
    EXPECT_EQ(read_file(folder / "out.nii.gz"), "earlier");
    EXPECT_THAT(names(), UnorderedElementsAre("scan.nrrd", "out.nii.gz"));
  }
}

TEST_F(Faults, AWriteThatRunsOutOfRoomIsNamedAndLeavesTheEarlierFile) {
  for (const std::string command :
       {"convert scan.nrrd out.nrrd", "convert scan.nrrd out.tif", "render phantom --size 99x99 -o out.png"}) {
    const std::string name = command.substr(command.rfind(' ') + 1);
    write_file(folder / name, "earlier");
    const Outcome outcome = lamina_in_shell(command, "ulimit -f 4;");
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, HasSubstr("cannot write " + name + ": File too large"));
    EXPECT_EQ(read_file(folder / name), "earlier");
  }
  EXPECT_EQ(names().size(), 4);
}

TEST_F(Faults, AMappedScanThatShrinksIsNamedAndLeavesTheFinishedFrames) {
  const Outcome outcome = render_movie(
      "f.png", [&] { return exists(folder / "f-00000.png"); },
      [&](int /*process*/) { std::filesystem::resize_file(folder / "scan.nrrd", 100); });
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("error: a scan's file was cut short"));
  EXPECT_THAT(outcome.err, HasSubstr("/scan.nrrd; try again"));
  EXPECT_NEAR(read_picture("f-00000.png").middle()[0], 127.5, 0.5);
}

TEST_F(Faults, AnFfmpegThatVanishesIsNamedAndLeavesTheEarlierMovie) {
  write_file(folder / "ffmpeg", "#!/bin/sh\nkill -9 $$\n");
  permissions(folder / "ffmpeg", std::filesystem::perms::owner_all);
  write_file(folder / "out.mp4", "earlier");
  const Outcome outcome = render_movie(
      "out.mp4", [] { return true; }, [](int /*process*/) {}, {"PATH=" + folder.path().string()});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("out.mp4: ffmpeg was ended by signal 9"));
  EXPECT_EQ(read_file(folder / "out.mp4"), "earlier");
}

std::string process_file(const std::string& process, const std::string& name) {
  std::string content;
  std::getline(std::ifstream("/proc/" + process + "/" + name), content, '\0');
  return content;
}

TEST_F(Faults, AMappedScanThatShrinksFailsOneStudyOfABatch) {
  for (const char* name : {"before", "after"}) write_scan(name);
  write_file(folder / "list.txt", "before\nscan.nrrd\nafter\n");
  // A batch waits for ffmpeg here, with the next study already mapped.
  write_file(folder / "ffmpeg", "#!/bin/sh\nwhile [ ! -e go ]; do sleep 0.01; done\ncat >&3\n");
  permissions(folder / "ffmpeg", std::filesystem::perms::owner_all);
  const Arguments job{"batch", "list.txt", "-o", "out", "--size", "8x8", "--movie", "turntable", "--movie-frames", "2"};
  const Outcome outcome = run("lamina", job, {"PATH=" + folder.path().string() + ":/bin:/usr/bin"}, [&](int process) {
    EXPECT_TRUE(eventually(
        [&] { return process_file(std::to_string(process), "maps").find("scan.nrrd") != std::string::npos; }));
    std::filesystem::resize_file(folder / "scan.nrrd", 100);
    write_file(folder / "go", "");
  });
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("2 drawn, 1 failed"));
  EXPECT_THAT(read_file(folder / "out/results.csv"), testing::ContainsRegex(",error,[^\n]*scan.nrrd was cut short"));
  EXPECT_FALSE(exists(folder / "out/scan.mp4"));
}

TEST_F(Faults, AnFfmpegThatHangsEndsWithTheProgram) {
  write_file(folder / "ffmpeg",
             "#!/bin/sh\ntrap '' INT TERM\nhead -c 1 >first\n[ -s first ] || exit\nsleep 1000 &\n"
             "echo $! >pid.part\nmv pid.part pid\nwait\n");
  permissions(folder / "ffmpeg", std::filesystem::perms::owner_all);
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    remove(folder / "pid");
    const Outcome outcome = render_movie(
        "out.mp4", [&] { return exists(folder / "pid"); }, [&](int process) { kill(process, signal); },
        {"PATH=" + folder.path().string() + ":/bin:/usr/bin"});
    EXPECT_EQ(outcome.exit_code, -1);
    // A process that has ended has no command line, even before it is reaped.
    const std::string sleeper = std::to_string(std::stoi(read_file(folder / "pid")));
    EXPECT_TRUE(eventually([&] { return process_file(sleeper, "cmdline").empty(); }));
  }
}

TEST_F(Faults, AGifTakesNoMoreMemoryForTenTimesTheFrames) {
  if (!std::filesystem::exists(LAMINA_FFMPEG)) GTEST_SKIP() << "ffmpeg is not installed";
  write_scan("ct");
  const auto peak_bytes = [&](const char* frames) {
    const Outcome outcome = lamina({"render", "ct", "-o", "out.gif", "--movie", "sweep", "--movie-frames", frames,
                                    "--size", "320x320", "--zoom", "0.1", "--backend", "cpu"});
    EXPECT_EQ(outcome.exit_code, 0);
    return outcome.peak_bytes;
  };
  // The peak includes ffmpeg's. The added frames would take 105 MiB.
  EXPECT_LT(peak_bytes("300"), peak_bytes("30") + 30 * mebibyte);
}

}  // namespace
}  // namespace lamina::test
