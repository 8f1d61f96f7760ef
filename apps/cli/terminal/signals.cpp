#include "terminal/signals.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <exception>
#include <string_view>

#include "lamina/output_file.hpp"
#include "mapped_files.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {
namespace {

void write_fatal_message(std::initializer_list<std::string_view> words) {
  static std::atomic_flag is_written;
  // Many threads may meet the same fault; the first one ends the process.
  while (is_written.test_and_set()) pause();
  const std::string_view over_the_progress_bar = isatty(STDERR_FILENO) == 1 ? "\r\x1b[K" : "";
  for (const auto& parts : {{over_the_progress_bar, std::string_view(program_name)}, words}) {
    for (const std::string_view part : parts) {
      if (write(STDERR_FILENO, part.data(), part.size()) < 0) return;
    }
  }
}

void on_interrupt(int signal) {
  write_fatal_message({": interrupted; files that were not finished are as they were before\n"});
  detail::remove_unfinished_outputs();
  // Ending by the signal tells a shell to end its script too.
  raise(signal);
}

void on_bus_error(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  const int interrupted_errno = errno;
  PathBuffer file{};
  if (fault->si_code == BUS_ADRERR && recover_from_bus_error(fault->si_addr, file)) {
    errno = interrupted_errno;
    return;
  }
  // `printable` allocates, which a handler must not.
  std::ranges::replace_if(
      file, [](unsigned char c) { return c != 0 && (c < ' ' || c > '~'); }, '?');
  write_fatal_message({": error: a scan's file was cut short or became unreadable while in use",
                       file.front() != 0 ? ": " : "", file.data(), "; try again once it is whole\n"});
  _exit(1);
}

std::atomic<int> pending_signal = 0;
// With no callback registered, a request only stores to an atomic, and so is safe in a handler.
std::stop_source interruption;

}  // namespace

void run_until_interrupted(const std::function<void(const std::stop_token&)>& work) {
  constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};
  std::array<struct sigaction, signals.size()> earlier{};
  struct sigaction action {};
  action.sa_handler = [](int signal) {
    pending_signal = signal;
    interruption.request_stop();
  };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals.at(i), nullptr, &earlier.at(i));
    if (earlier.at(i).sa_handler != SIG_IGN) sigaction(signals.at(i), &action, nullptr);
  }
  std::exception_ptr failure;
  try {
    work(interruption.get_token());
  } catch (...) {
    failure = std::current_exception();
  }
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals.at(i), &earlier.at(i), nullptr);
  if (pending_signal != 0) raise(pending_signal);
  if (failure) std::rethrow_exception(failure);
}

void install_signal_handlers() {
  std::signal(SIGXFSZ, SIG_IGN);
  struct sigaction action {};
  sigaction(SIGINT, nullptr, &action);
  // A shell's background job ignores SIGINT, and must go on ignoring it.
  if (action.sa_handler != SIG_IGN) {
    action.sa_handler = on_interrupt;
    action.sa_flags = SA_RESETHAND | SA_NODEFER;
    sigaction(SIGINT, &action, nullptr);
  }
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace lamina::cli
