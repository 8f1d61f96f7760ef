#include "options/xray_flags.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <nlohmann/json.hpp>

#include "lamina/detail/text.hpp"
#include "lamina/scene.hpp"
#include "options/parsing.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

// Not through `read_text`, as tens of thousands of poses are longer than a scene may be.
nlohmann::json read_poses_json(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  try {
    if (file) return nlohmann::json::parse(file.get(), nullptr, true, true);
  } catch (const nlohmann::json::exception& error) {
    // Without the library's error number in front, and its quote of the input behind.
    const std::string_view what = error.what();
    const std::string_view cause = what.substr(what.find("] ") + 2, 200);
    if (std::ferror(file.get()) == 0)
      throw FileError(detail::text(path, " is not valid JSON: ", cause.substr(0, cause.find("; last read"))));
  }
  throw FileError(detail::text("cannot read ", path, ": ", std::strerror(errno)));
}

// The scene's reader checks the keys and the geometry.
XrayPose pose_from_json(const nlohmann::json& pose) {
  // `dump` recurses, so deep nesting must not reach it.
  const auto is_flat = [](const nlohmann::json& value) {
    return std::none_of(value.begin(), value.end(), [](const nlohmann::json& item) { return item.is_structured(); });
  };
  if (!pose.is_object() || !std::all_of(pose.begin(), pose.end(), is_flat)) {
    throw InvalidArgument(
        R"(it must be an object with "source_mm", "detector_center_mm", "column_step_mm" and "row_step_mm")");
  }
  return scene_from_json(R"({"xray_pose": )" + pose.dump() + "}").xray_pose.value();
}

std::vector<XrayPose> read_poses(const std::string& path) {
  const nlohmann::json list = read_poses_json(path);
  if (!list.is_array() || list.empty()) throw FileError(path + " must hold a JSON list of one pose or more");
  std::vector<XrayPose> poses;
  try {
    for (const nlohmann::json& pose : list) poses.push_back(pose_from_json(pose));
  } catch (const Error& error) {
    throw FileError(detail::text(path, ": pose ", poses.size(), ": ", error.what()));
  }
  return poses;
}

void set_arm_length(double& length_mm, std::string_view flag, const std::optional<std::string>& given) {
  if (given) length_mm = from_flag(flag, [&] { return parse_positive_length(*given); });
}

}  // namespace

XrayPoses::XrayPoses(const XrayArguments& arguments) {
  CArm arm;
  set_arm_length(arm.source_to_isocenter_mm, "--source-to-isocenter", arguments.source_to_isocenter);
  set_arm_length(arm.source_to_detector_mm, "--source-to-detector", arguments.source_to_detector);
  set_arm_length(arm.pixel_mm, "--detector-pixel", arguments.detector_pixel);
  if (arm.source_to_detector_mm < arm.source_to_isocenter_mm) {
    throw UsageError(detail::text("the detector, ", arm.source_to_detector_mm,
                                  " mm from the source, is nearer than the isocentre at ", arm.source_to_isocenter_mm,
                                  " mm; change --source-to-detector or --source-to-isocenter"));
  }
  for (const std::string& given : arguments.c_arm_angles) {
    from_flag("--c-arm", [&] {
      const std::vector<double> angles = parse_numbers(given, "PRIMARY,SECONDARY");
      arm.primary_angle_deg = angles[0];
      arm.secondary_angle_deg = angles[1];
      validate({.xray_pose = pose_of(arm)});
    });
    arms_.push_back(arm);
  }
  if (arguments.poses_file) from_file_ = read_poses(*arguments.poses_file);
}

std::vector<XrayPose> XrayPoses::about(const Vec3& isocenter_mm) const {
  std::vector<XrayPose> poses = from_file_;
  for (CArm arm : arms_) {
    arm.isocenter_mm = isocenter_mm;
    poses.push_back(pose_of(arm));
  }
  return poses;
}

}  // namespace lamina::cli
