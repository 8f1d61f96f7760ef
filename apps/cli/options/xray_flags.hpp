#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lamina/xray.hpp"

namespace lamina::cli {

/// The flags that place an X-ray source and its detector, as typed.
struct XrayArguments {
  std::vector<std::string> c_arm_angles;
  std::optional<std::string> source_to_isocenter;
  std::optional<std::string> source_to_detector;
  std::optional<std::string> detector_pixel;
  std::optional<std::string> poses_file;

  /// Whether the output is a sequence. A file of poses always gives one, so that an array's axes do not depend on it.
  [[nodiscard]] bool is_batch() const { return poses_file || c_arm_angles.size() > 1; }
};

/// The poses that --c-arm or --poses give.
class XrayPoses {
 public:
  /// Reads the file and checks everything. Throws `UsageError` for a flag, and `FileError` for the file.
  explicit XrayPoses(const XrayArguments& arguments);

  /// Empty if neither flag was given. Only a C-arm depends on `isocenter_mm`.
  [[nodiscard]] std::vector<XrayPose> about(const Vec3& isocenter_mm) const;

 private:
  std::vector<CArm> arms_;
  std::vector<XrayPose> from_file_;
};

}  // namespace lamina::cli
