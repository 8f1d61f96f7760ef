#pragma once

#include <functional>
#include <stop_token>

namespace lamina::cli {

/// Makes SIGINT and SIGBUS print why the program ends, and ignores SIGXFSZ so that a file size limit is an ordinary
/// write error. No output needs cleaning up, as a file has no name until it is complete.
void install_signal_handlers();

/// For work that must clean up after Ctrl-C, SIGTERM or SIGHUP, such as writing a folder. The signal asks the work to
/// stop, and ends the program when the work returns. A second signal ends the program at once.
void run_until_interrupted(const std::function<void(const std::stop_token&)>& work);

}  // namespace lamina::cli
