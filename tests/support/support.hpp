#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lamina::test {

inline constexpr std::size_t mebibyte = 1 << 20;

/// A new, empty folder that is removed with the object.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Writes `bytes` to `path`, making its folders.
void write_file(const std::filesystem::path& path, std::string_view bytes);
[[nodiscard]] std::string read_file(const std::filesystem::path& path);

/// The folder of real scans named by LAMINA_TEST_DATA, if it is set.
[[nodiscard]] std::optional<std::filesystem::path> real_scans();

/// Whether `holds` comes true within a minute, for what another thread finishes in its own time.
[[nodiscard]] bool eventually(const std::function<bool()>& holds);

/// How far the process's resident memory rises above its present size while `work` runs.
[[nodiscard]] std::size_t peak_growth_bytes(const std::function<void()>& work);

/// Whether `holds` returns true in a forked child, within 30 seconds.
[[nodiscard]] bool holds_in_child(const std::function<bool()>& holds);

/// The peak signal-to-noise ratio between two pictures of 8-bit samples.
[[nodiscard]] double psnr_db(std::span<const std::uint8_t> a, std::span<const std::uint8_t> b);

/// Matches a callable that throws `Exception` with `text` in its message.
template <class Exception>
auto throws(const std::string& text) {
  return testing::ThrowsMessage<Exception>(testing::HasSubstr(text));
}

}  // namespace lamina::test

#define LAMINA_REQUIRE_REAL_SCANS() \
  if (!::lamina::test::real_scans()) GTEST_SKIP() << "set LAMINA_TEST_DATA to a folder of real scans to run this test"
