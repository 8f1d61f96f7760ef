#pragma once

#include <string>

#include "lamina/xray.hpp"

namespace lamina::detail {

/// Throws `InvalidArgument`, naming the pose by `key`, unless its detector is a rectangle and its source lies outside
/// the detector's plane.
void check_pose(const std::string& key, const XrayPose& pose);

}  // namespace lamina::detail
