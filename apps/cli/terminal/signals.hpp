#pragma once

#include <functional>
#include <stop_token>

namespace lamina::cli {

/// Makes SIGINT and SIGBUS print why the program ends, and ignores SIGXFSZ so that a file size limit is an ordinary
/// write error. No output needs cleaning up, as a file has no name until it is complete.
void install_signal_handlers();

/// For work that must clean up after Ctrl-C or SIGTERM, such as writing a folder. The signal requests a stop, and ends
/// the program once the work has. A second one ends it at once.
void run_until_interrupted(const std::function<void(const std::stop_token&)>& work);

}  // namespace lamina::cli
