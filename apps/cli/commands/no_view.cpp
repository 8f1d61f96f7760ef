// The stub of `lamina view` for a build without the viewer.
#include "commands/view.hpp"
#include "lamina/error.hpp"

namespace lamina::cli {

void run_view(const ViewArguments& /*arguments*/) {
  throw Unsupported("this Lamina was built without its viewer; install npm and Boost's headers, and build it again");
}

}  // namespace lamina::cli
