#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/error.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace lamina::cli {

/// The command line is wrong, as opposed to the input that it names.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Parses the arguments for the commands that `describe` adds, which run as their callbacks. Prints any error as one
/// line, and returns the exit code: 0, 1 for bad input or a failure, or 2 for wrong usage.
int run_program(const char* name, int argc, char** argv, const std::function<void(CLI::App&)>& describe);

/// Starts this program again, as a helper that `run_program` turns into a decoder.
[[nodiscard]] std::vector<std::string> decoder_command();

/// A scene, a session or the like, cut off just past the limit of those. Throws `FileError`.
[[nodiscard]] std::string read_text(const std::string& path);
/// Whole or not at all. Throws `FileError`.
void write_text(const std::string& path, std::string_view content);

/// Returns `read()`, and blames the flag for what it refuses.
template <class Read>
auto from_flag(std::string_view flag, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw UsageError(std::string(flag) + ": " + error.what());
  }
}

}  // namespace lamina::cli
