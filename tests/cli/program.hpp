#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "lamina/extent.hpp"
#include "support/support.hpp"

namespace lamina::test {

using Arguments = std::vector<std::string>;

/// The result of running a program. `exit_code` is -1 if a signal ended it.
struct Outcome {
  int exit_code = -1;
  std::string out;
  std::string err;
  /// The most resident memory that the program or one of its children had.
  std::size_t peak_bytes = 0;
};

/// The path of a program in the folder of the test program. An absolute path stays as it is.
[[nodiscard]] std::filesystem::path beside_tests(const std::string& program);
[[nodiscard]] bool has_mpi();

/// The environment in which a program gets `signal` in the middle of a write to a file. Only the writes that begin with
/// `start` count, and the first `skipped_writes` of those pass.
[[nodiscard]] Arguments signal_in_write(int signal, const std::string& start = "", int skipped_writes = 0);

/// A PNG file, as libpng reads it.
struct Picture {
  Size size;
  std::vector<unsigned char> rgba;

  [[nodiscard]] std::array<int, 4> at(int x, int y) const;
  [[nodiscard]] std::array<int, 4> middle() const { return at(size.width / 2, size.height / 2); }
};

/// Runs the built programs in a folder of its own.
class ProgramTest : public testing::Test {
 protected:
  /// Splits a command line at its spaces.
  [[nodiscard]] static Arguments words(const std::string& line);

  /// Runs the program `beside_tests(program)`, and calls `meanwhile` before it waits for the end. `environment` has
  /// NAME=VALUE pairs that override this process's.
  [[nodiscard]] Outcome run(const std::string& program, Arguments arguments, Arguments environment = {},
                            const std::function<void(int process)>& meanwhile = {}) const;
  [[nodiscard]] Outcome lamina_mpi(int ranks, Arguments arguments) const;
  [[nodiscard]] Outcome lamina(Arguments arguments) const { return run("lamina", std::move(arguments)); }
  /// Runs `lamina` through the shell, for redirections and limits. `setup` has shell commands, such as "ulimit -f 1;".
  [[nodiscard]] Outcome lamina_in_shell(const std::string& command, const std::string& setup = "") const;
  /// Runs `lamina` with --json, expects success, and parses the output.
  [[nodiscard]] nlohmann::json json_of(Arguments arguments) const;
  /// Expects the exit code, nothing on standard output, and one line with `text` on standard error.
  void expect_refusal(const Arguments& arguments, int exit_code, const std::string& text) const;

  /// Writes a CT of 8 x 8 x 8 voxels of 4 mm, the first at the origin, in which slice z holds 100 z throughout.
  void write_scan(const std::string& name) const;
  [[nodiscard]] Picture read_picture(const std::string& name) const;

  TempFolder folder;
};

}  // namespace lamina::test
