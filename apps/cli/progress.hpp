#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

#include "lamina/detail/stopwatch.hpp"

namespace lamina::cli {

/// A bar on standard error, if that is a terminal and there is more than one thing to do. It wipes itself at its end.
class Progress {
 public:
  explicit Progress(int total) : total_(total), shown_(total > 1 && ::isatty(STDERR_FILENO) == 1) {}
  ~Progress() { clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show(int done) const {
    if (!shown_) return;
    constexpr int width = 30;
    const std::string bar(std::size_t{width} * done / total_, '#');
    std::fprintf(stderr, "\r[%-*s] frame %d of %d", width, bar.c_str(), done, total_);
    if (done > 0) std::fprintf(stderr, ", %.0f s left\x1b[K", clock_.ms() / 1000 / done * (total_ - done));
  }

  /// Makes room for a message.
  void clear() const {
    if (shown_) std::fputs("\r\x1b[K", stderr);
  }

 private:
  int total_;
  bool shown_;
  detail::Stopwatch clock_;
};

}  // namespace lamina::cli
