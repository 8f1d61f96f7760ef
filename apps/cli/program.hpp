#pragma once

#include <filesystem>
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

/// Parses the arguments for the commands that `add_commands` adds, which run as their callbacks. Prints any error as
/// one line, and returns the exit code: 0, 1 for bad input or a failure, or 2 for wrong usage.
int run_program(const char* name, int argc, char** argv, const std::function<void(CLI::App&)>& add_commands);

/// The command line that starts this program as a DICOM decoder process.
[[nodiscard]] std::vector<std::string> decoder_command();

/// Reads a small text file such as a scene, up to `max_scene_bytes` + 1 bytes. Throws `FileError`.
[[nodiscard]] std::string read_text(const std::string& path);
/// Writes a file atomically. Throws `FileError`.
void write_text(const std::string& path, std::string_view content);

/// Whether the name ends in this extension, in any letter case.
[[nodiscard]] bool has_extension(const std::filesystem::path& path, std::string_view extension);

/// Whether the path is a pipe or a device, whose name says nothing of a format.
[[nodiscard]] bool is_stream(const std::filesystem::path& path);

/// Checks before the long work that a file can be written, and has its format's extension. That keeps a typo from
/// overwriting a DICOM file, which often has none. Throws `FileError` or `UsageError`.
void check_output_name(std::string_view flag, const std::filesystem::path& path, std::string_view format,
                       std::string_view extension);

/// Returns `load()`. Puts `flag` before the message of an `Error`.
template <class Load>
auto naming_flag(std::string_view flag, const Load& load) {
  try {
    return load();
  } catch (const Error& error) {
    throw Error(std::string(flag) + ": " + error.what());
  }
}

/// Returns `read()`. Rethrows an `Error` as a `UsageError` that names `flag`.
template <class Read>
auto from_flag(std::string_view flag, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw UsageError(std::string(flag) + ": " + error.what());
  }
}

}  // namespace lamina::cli
