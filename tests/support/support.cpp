#include "support/support.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace lamina::test {
namespace {

// Property tests repeat exactly from run to run, unless RC_PARAMS names another seed.
const int seeded = setenv("RC_PARAMS", "seed=20261225", 0);

}  // namespace

TempFolder::TempFolder() {
  std::string pattern = (std::filesystem::temp_directory_path() / "lamina-test-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::optional<std::filesystem::path> real_scans() {
  const char* folder = std::getenv("LAMINA_TEST_DATA");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  return folder;
}

bool eventually(const std::function<bool()>& holds) {
  for (int ms = 0; ms < 60'000 && !holds(); ++ms) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return holds();
}

std::size_t peak_growth_bytes(const std::function<void()>& work) {
  const auto status_bytes = [](const std::string& key) {
    const std::string status = read_file("/proc/self/status");
    return std::stoull(status.substr(status.find(key) + key.size())) * 1024;
  };
  // This resets the peak.
  if (!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush)) throw std::runtime_error("cannot reset the peak");
  const std::size_t before = status_bytes("VmRSS:");
  work();
  return std::max<std::size_t>(before, status_bytes("VmHWM:")) - before;
}

bool holds_in_child(const std::function<bool()>& holds) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(holds() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

double psnr_db(std::span<const std::uint8_t> a, std::span<const std::uint8_t> b) {
  if (a.size() != b.size()) return 0;
  double squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i) squares += (a[i] - b[i]) * (a[i] - b[i]);
  return 10 * std::log10(255.0 * 255 * static_cast<double>(a.size()) / squares);
}

}  // namespace lamina::test
