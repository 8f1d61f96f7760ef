#include "signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

#include "notes.hpp"

namespace lamina::cli {
namespace {

void say_last_words(std::string_view words) {
  static std::atomic_flag is_said;
  // Many threads may meet the same fault; the first one ends the process.
  while (is_said.test_and_set()) pause();
  const std::string_view over_the_progress_bar = isatty(STDERR_FILENO) == 1 ? "\r\x1b[K" : "";
  for (const std::string_view part : {over_the_progress_bar, std::string_view(program_name), words}) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) return;
  }
}

void on_interrupt(int signal) {
  say_last_words(": interrupted; files that were not finished are as they were before\n");
  // Ending by the signal tells a shell to end its script too.
  raise(signal);
}

void on_bus_error(int /*signal*/) {
  say_last_words(
      ": error: a scan's file was cut short or became unreadable while in use; try again once it is whole\n");
  _exit(1);
}

}  // namespace

void explain_fatal_signals() {
  std::signal(SIGXFSZ, SIG_IGN);
  struct sigaction action {};
  sigaction(SIGINT, nullptr, &action);
  // A job in the background ignores it.
  if (action.sa_handler != SIG_IGN) {
    action.sa_handler = on_interrupt;
    action.sa_flags = SA_RESETHAND | SA_NODEFER;
    sigaction(SIGINT, &action, nullptr);
  }
  std::signal(SIGBUS, on_bus_error);
}

}  // namespace lamina::cli
