// `lamina align`: finds the rigid transform that lays one scan over another, and saves the moved scan if asked.
#include "commands/align.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <vector>

#include "commands/volume_output.hpp"
#include "lamina/alignment.hpp"
#include "options/input.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"
#include "terminal/progress_bar.hpp"

namespace lamina::cli {
namespace {

// A transform as a person pictures it: turns about the scan's centre, and then a shift.
struct MotionOfScan {
  Vec3 centre_mm;
  Vec3 shift_mm;
  /// About x, y and z, in that order, as --volume-transform takes them.
  Vec3 angles_deg;
  double angle_deg = 0;
};

MotionOfScan motion_of(const RigidTransform& transform, const Placement& scan) {
  constexpr double degrees = 180 / std::numbers::pi;
  const auto& [x, y, z] = transform.rotation;
  const Vec3 centre = scan.center_mm();
  // After a quarter turn about y, the turns about x and z share one axis.
  const double cosine_y = std::hypot(x.x, y.x);
  const Vec3 angles = cosine_y > 1e-6 ? Vec3{std::atan2(z.y, z.z), std::atan2(-z.x, cosine_y), std::atan2(y.x, x.x)}
                                      : Vec3{std::atan2(-y.z, y.y), std::atan2(-z.x, cosine_y), 0};
  return {centre, transform.apply(centre) - centre, angles * degrees,
          std::acos(std::clamp((x.x + y.y + z.z - 1) / 2, -1.0, 1.0)) * degrees};
}

void print_alignment_json(const Alignment& found, const MotionOfScan& motion) {
  using Json = nlohmann::ordered_json;
  const auto list = [](const Vec3& v) { return Json{v.x, v.y, v.z}; };
  const auto& [rows, translation] = found.transform;
  const Json json{
      {"format_version", 1},
      {"transform",
       {{"rotation", {list(rows[0]), list(rows[1]), list(rows[2])}}, {"translation_mm", list(translation)}}},
      {"angle_deg", motion.angle_deg},
      {"angles_deg", list(motion.angles_deg)},
      {"center_mm", list(motion.centre_mm)},
      {"shift_mm", list(motion.shift_mm)},
      {"warnings", found.warnings}};
  fmt::print("{}\n", json.dump(2));
}

void print_motion(const MotionOfScan& motion) {
  const auto list = [](const Vec3& v, const char* separator) {
    // Adding 0 turns -0 into 0.
    const auto rounded = [](double number) { return std::round(number * 100) / 100 + 0.0; };
    return fmt::format("{1:.2f}{0}{2:.2f}{0}{3:.2f}", separator, rounded(v.x), rounded(v.y), rounded(v.z));
  };
  fmt::print("rotation  {:.2f} degrees ({} about x, y and z)\n", motion.angle_deg, list(motion.angles_deg, ", "));
  fmt::print("shift     {:.2f} mm at the moving scan's centre ({} along x, y and z)\n", length(motion.shift_mm),
             list(motion.shift_mm, ", "));
  fmt::print("as a flag --volume-transform {},{},{}\n", list(motion.shift_mm, ","), list(motion.angles_deg, ","),
             list(motion.centre_mm, ","));
}

}  // namespace

void run_align(const AlignArguments& arguments) {
  if (arguments.output) check_volume_output("-o", *arguments.output);
  InputChoice choice = arguments.fixed.beside(arguments.moving, "--moving-series", arguments.moving_series);
  choice.suv = arguments.moving_suv;
  // A pyramid can be aligned by a coarse level, but must be whole to be moved.
  choice.as_needed = !arguments.output;
  const Input fixed = naming_flag("FIXED", [&] { return Input(arguments.fixed, arguments.threads); });
  const Input moving = naming_flag("MOVING", [&] { return Input(choice, arguments.threads); });
  for (const Input* input : {&fixed, &moving}) {
    if (arguments.output) check_is_kept("-o", *arguments.output, *input);
    input->print_warnings();
  }
  const Stack target = naming_flag("FIXED", [&] { return fixed.load(); });
  const Stack first = naming_flag("MOVING", [&] { return moving.load(); });

  ProgressBar bar;
  const auto show = [&](double share) { bar.show(std::lround(100 * share), 100, "steps of alignment"); };
  const Alignment found = align(target, first, {.threads = arguments.threads, .progress = show});
  bar.clear();
  for (const std::string& warning : found.warnings) warn(warning);
  if (arguments.output) {
    std::vector<Stack> frames;
    for (const int frame : frames_to_convert(moving.info(), ConvertedFrames::all, 0))
      frames.push_back(moved(frame == moving.frame() ? first : moving.load(frame), found.transform));
    write_volume(*arguments.output, {.threads = arguments.threads}, frames);
  }
  const MotionOfScan motion = motion_of(found.transform, first.placement());
  arguments.json ? print_alignment_json(found, motion) : print_motion(motion);
}

}  // namespace lamina::cli
