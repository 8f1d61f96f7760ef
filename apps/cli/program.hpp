#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/error.hpp"
#include "lamina/extent.hpp"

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

/// Prints one line to standard error, after the program's name.
void note(std::string_view message);
void warn(std::string_view message);

/// While it lives, this thread's notes and warnings come here instead, and it draws no progress bar.
class CapturedNotes {
 public:
  CapturedNotes();
  ~CapturedNotes();
  CapturedNotes(const CapturedNotes&) = delete;
  CapturedNotes& operator=(const CapturedNotes&) = delete;
  [[nodiscard]] static bool is_active();

  std::vector<std::string> lines;

 private:
  CapturedNotes* outer_;
};

/// Returns `read()`, and blames the flag for what it refuses.
template <class Read>
auto from_flag(std::string_view flag, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw UsageError(std::string(flag) + ": " + error.what());
  }
}

// These throw `InvalidArgument`, and read the same in every locale.
[[nodiscard]] double parse_number(std::string_view text);
[[nodiscard]] int parse_integer(std::string_view text);
/// Exactly as many numbers as `form`, such as "X,Y,Z", has parts.
[[nodiscard]] std::vector<double> parse_numbers(std::string_view text, std::string_view form);
/// Such as "256M" or "1.5G", in powers of 1024.
[[nodiscard]] std::size_t parse_bytes(std::string_view text);
[[nodiscard]] Size parse_size(std::string_view text);
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace lamina::cli
