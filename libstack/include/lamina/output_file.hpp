#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace lamina {
namespace detail {
class TemporaryName;
}

/// A file that is written atomically: it appears whole or not at all. The bytes go to an unnamed file until `commit()`,
/// so an earlier file at the path stays intact until then. On a file system without unnamed files, such as NFS, a
/// killed process leaves a hidden `.lamina-*.part` file in the folder.
///
/// A new file gets the permissions that the umask allows, and a replaced one keeps its own. For a symbolic link, the
/// target is written. A device, a pipe or an open descriptor (/dev/null, /dev/stdout) is written in place, so it may be
/// left with a part. For one thread at a time. Every call throws `FileError`, with the path and the cause, if it fails.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  /// Removes the temporary file, unless it was committed.
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::span<const std::byte> bytes);
  /// Closes the file and gives it its name. Nothing more can be written.
  void commit();

 private:
  std::filesystem::path path_;                        // as the caller spelt it, for messages
  std::filesystem::path target_;                      // after following links
  std::unique_ptr<detail::TemporaryName> temporary_;  // null while the file is unnamed
  int descriptor_ = -1;
  bool is_nameless_ = false;
};

/// Throws the `FileError` that opening `path` as an `OutputFile` would, so that a program can fail before its long
/// work. Leaves nothing behind, and does not open a pipe. Safe to call from any thread.
void check_writable(const std::filesystem::path& path);

namespace detail {
/// What an `errno` of writing means, and what to do.
[[nodiscard]] std::string write_failure_cause(int error);
/// Whether the name is that of an `OutputFile`'s temporary file, which a process that was killed leaves behind.
[[nodiscard]] bool is_unfinished_output(const std::filesystem::path& path);
/// Removes the temporary files of all open `OutputFile`s. For a signal handler that then ends the process.
void remove_unfinished_outputs() noexcept;

}  // namespace detail

}  // namespace lamina
