#include "cli/program.hpp"

#include <fcntl.h>
#include <png.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>

#include "io/dicom_writer.hpp"
#include "io/fixture.hpp"

namespace lamina::test {

std::array<int, 4> Picture::at(int x, int y) const {
  const std::size_t i = 4 * (y * size.width + x);
  return {rgba.at(i), rgba.at(i + 1), rgba.at(i + 2), rgba.at(i + 3)};
}

std::filesystem::path beside_tests(const std::string& program) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / program;
}

bool has_mpi() { return exists(beside_tests("lamina-mpi")) && std::filesystem::exists(LAMINA_MPIRUN); }

Arguments signal_in_write(int signal, const std::string& start, int skipped_writes) {
  return {std::string("LD_PRELOAD=") + LAMINA_SIGNAL_IN_WRITE, "LAMINA_TEST_SIGNAL=" + std::to_string(signal),
          "LAMINA_TEST_WRITE_START=" + start, "LAMINA_TEST_SKIPPED_WRITES=" + std::to_string(skipped_writes)};
}

Arguments ProgramTest::words(const std::string& line) {
  Arguments arguments;
  std::istringstream stream(line);
  for (std::string word; stream >> word;) arguments.push_back(word);
  return arguments;
}

Outcome ProgramTest::lamina_in_shell(const std::string& command, const std::string& setup) const {
  return run("/bin/sh", {"-c", setup + " exec \"$0\" " + command, beside_tests("lamina")});
}

nlohmann::json ProgramTest::json_of(Arguments arguments) const {
  arguments.emplace_back("--json");
  const Outcome outcome = lamina(std::move(arguments));
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  return nlohmann::json::parse(outcome.out);
}

Outcome ProgramTest::lamina_mpi(int ranks, Arguments arguments) const {
  // Shared memory alone, so that the ranks need neither the network nor ssh.
  arguments.insert(arguments.begin(), {"--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "btl",
                                       "self,vader", "--mca", "pml", "ob1", "--mca", "plm_rsh_agent", "false", "-n",
                                       std::to_string(ranks), beside_tests("lamina-mpi")});
  // This limits Open MPI 4's launcher to loopback. It is a variable because version 5 refuses it as a flag.
  return run(LAMINA_MPIRUN, std::move(arguments), {"OMPI_MCA_oob_tcp_if_include=lo"});
}

Outcome ProgramTest::run(const std::string& program, Arguments arguments, Arguments environment,
                         const std::function<void(int)>& meanwhile) const {
  arguments.insert(arguments.begin(), beside_tests(program));
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  std::vector<char*> variables;
  for (std::string& variable : environment) variables.push_back(variable.data());
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  variables.push_back(nullptr);

  const TempFolder streams;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (streams / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (streams / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, folder.path().c_str());
  // Tests that run in the background or under nohup ignore these signals, and the program would inherit that.
  sigset_t restored;
  sigemptyset(&restored);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&restored, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error = posix_spawn(&child, pointers[0], &actions, &attributes, pointers.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + arguments[0]);
  int status = 0;
  if (meanwhile) meanwhile(child);
  rusage usage{};
  wait4(child, &status, 0, &usage);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(streams / "out"), read_file(streams / "err"),
          static_cast<std::size_t>(usage.ru_maxrss) * 1024};
}

void ProgramTest::expect_refusal(const Arguments& arguments, int exit_code, const std::string& text) const {
  SCOPED_TRACE(testing::PrintToString(arguments));
  const Outcome outcome = lamina(arguments);
  EXPECT_EQ(outcome.exit_code, exit_code);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, testing::HasSubstr(text));
  EXPECT_THAT(outcome.err, testing::MatchesRegex("lamina: error: [^\n]+\n"));
}

void ProgramTest::write_scan(const std::string& name) const {
  for (int z = 0; z < 8; ++z) {
    DicomWriter slice({0, 0, 4.0 * z}, 0, {8, 8});
    slice.set(0x00281052, "DS", "0").set(0x00281053, "DS", "1");
    slice.set(0x00280030, "DS", "4\\4").pixels(stored_as<std::int16_t>(std::vector<double>(64, 100 * z)));
    write_file(folder / name / std::to_string(z * 3 % 8), slice.bytes());
  }
}

Picture ProgramTest::read_picture(const std::string& name) const {
  png_image image{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_file(&image, (folder / name).c_str()) == 0) throw std::runtime_error(image.message);
  image.format = PNG_FORMAT_RGBA;
  Picture picture{{static_cast<int>(image.width), static_cast<int>(image.height)},
                  std::vector<unsigned char>(PNG_IMAGE_SIZE(image))};
  if (png_image_finish_read(&image, nullptr, picture.rgba.data(), 0, nullptr) == 0)
    throw std::runtime_error(image.message);
  return picture;
}

}  // namespace lamina::test
