#include "peers/peer_process.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "lamina/detail/child_process.hpp"
#include "lamina/error.hpp"

namespace lamina::bench {
namespace {

std::filesystem::path path_of(const std::string& program) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(program);
}

std::string last_line(std::string text) {
  text.erase(text.find_last_not_of('\n') + 1);
  return text.empty() ? "it gave no reason" : text.substr(text.rfind('\n') + 1);
}

}  // namespace

MemoryFile::MemoryFile() : file_(fdopen(memfd_create("lamina-bench", MFD_CLOEXEC), "w+"), std::fclose) {
  if (!file_) throw Error("there is no room for a file in memory, to talk to a peer");
}

int MemoryFile::rewound() {
  if (std::fflush(file_.get()) != 0 || std::ferror(file_.get()) != 0)
    throw Error("there is not enough memory to talk to a peer");
  lseek(fileno(file_.get()), 0, SEEK_SET);
  return fileno(file_.get());
}

std::string MemoryFile::content() const {
  std::string all(lseek(fileno(file_.get()), 0, SEEK_END), '\0');
  all.resize(std::max<ssize_t>(0, pread(fileno(file_.get()), all.data(), all.size(), 0)));
  return all;
}

bool has_peer(const std::string& program) { return std::filesystem::exists(path_of(program)); }

PeerReply run_peer(const std::string& program, MemoryFile& input, std::vector<std::string> arguments) {
  MemoryFile out;
  MemoryFile err;
  if (!has_peer(program)) return {program + " is not built"};
  arguments.insert(arguments.begin(), path_of(program));
  const pid_t child = detail::start_process(
      arguments, {{input.rewound(), STDIN_FILENO}, {out.rewound(), STDOUT_FILENO}, {err.rewound(), STDERR_FILENO}});
  // Ctrl-C does not reach the peer's session.
  const detail::Watchdog watchdog("kill -KILL \"$1\"", std::to_string(child));
  if (detail::reap_process(child) != 0) return {program + " failed: " + last_line(err.content())};
  return {.output = out.content()};
}

}  // namespace lamina::bench
