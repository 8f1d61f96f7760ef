#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

// Runs a peer, a library that Lamina is compared with (ITK, VTK). Each has its own program, so nothing else links it.
namespace lamina::bench {

/// A memfd for a peer's input or output. Unlike a pipe it cannot fill up. Throws `Error` if memory is short.
class MemoryFile {
 public:
  MemoryFile();

  void write(const void* bytes, std::size_t count) { std::fwrite(bytes, 1, count, file_.get()); }
  /// Seeks to the start, and returns the descriptor.
  [[nodiscard]] int rewound();
  [[nodiscard]] std::string content() const;

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

struct PeerReply {
  /// The last line of its standard error, if it failed; else empty.
  std::string problem;
  std::string output;
};

[[nodiscard]] bool has_peer(const std::string& program);
[[nodiscard]] PeerReply run_peer(const std::string& program, MemoryFile& input,
                                 std::vector<std::string> arguments = {});

}  // namespace lamina::bench
