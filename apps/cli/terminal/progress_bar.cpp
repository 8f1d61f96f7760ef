#include "terminal/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>

#include "terminal/messages.hpp"

namespace lamina::cli {

ProgressBar::ProgressBar() : is_enabled_(::isatty(STDERR_FILENO) == 1 && !MessageCapture::is_active()) {}

void ProgressBar::show(std::int64_t done, std::int64_t total, std::string_view unit) {
  constexpr double pause_ms = 100;
  constexpr int width = 30;
  const double now_ms = clock_.ms();
  if (done == 0) began_ms_ = now_ms;
  if (now_ms < drawn_ms_ + pause_ms) return;
  drawn_ms_ = now_ms;
  is_drawn_ = is_enabled_;
  if (!is_drawn_) return;
  std::string line = fmt::format("{} {}", done, unit);
  if (total > 0)
    line = fmt::format("[{:<{}}] {} of {} {}", std::string(width * std::min(done, total) / total, '#'), width, done,
                       total, unit);
  if (total > 0 && done > 0)
    line += fmt::format(", {:.0f} s left", (now_ms - began_ms_) / 1000 * (total - done) / done);
  std::fputs(("\r" + line + "\x1b[K").c_str(), stderr);
}

ProgressCallback ProgressBar::callback() {
  return [this](const Progress& progress) {
    switch (progress.stage) {
      case Progress::Stage::fetching: return show(progress.done >> 20, progress.total >> 20, "MiB fetched");
      case Progress::Stage::listing: return show(progress.done, progress.total, "files listed");
      case Progress::Stage::loading: return show(progress.done, progress.total, "slices loaded");
      case Progress::Stage::saving: return show(progress.done, progress.total, "slices saved");
      case Progress::Stage::reading_chunks: return show(progress.done, progress.total, "chunks read");
    }
  };
}

void ProgressBar::clear() {
  if (std::exchange(is_drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace lamina::cli
