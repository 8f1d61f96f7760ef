// `lamina batch`: renders every series of a cohort into a gallery folder, and resumes an interrupted run.
#include "batch/batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "batch/batch_report.hpp"
#include "batch/case_patterns.hpp"
#include "batch/gallery.hpp"
#include "batch/picture_check.hpp"
#include "batch/series_loader.hpp"
#include "commands/scan_statistics.hpp"
#include "lamina/detail/checksum.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina/load_labels.hpp"
#include "lamina/output_file.hpp"
#include "mapped_files.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"
#include "terminal/progress_bar.hpp"

namespace lamina::cli {
namespace {

namespace fs = std::filesystem;

// One run of the command. With a team of MPI ranks, each claims its next study when it begins to draw the one before,
// and rank 0 writes the report.
class Batch {
 public:
  Batch(const BatchArguments& arguments, std::shared_ptr<Team> team)
      : arguments_(arguments.each),
        team_(std::move(team)),
        folder_(arguments_.output.value()),
        job_(arguments_),
        extension_(extension_for(arguments)),
        surface_format_(arguments.surfaces),
        surface_options_(arguments.mesh.options(arguments_.speed.threads)) {
    settings_checksum_.add(arguments.settings);
    for (const std::string& file : arguments_.scene_files()) {
      settings_checksum_.add(read_text(file));
      shared_inputs_.add(file);
    }
    for (const std::string& layer : arguments_.layers.input_names()) {
      if (!has_case(layer)) add_shared_overlay(layer);
    }
    shared_inputs_.add(arguments_.input.name);
    studies_ = list_studies(job_.input_choice(), folder_);
    remove_overlays(studies_, arguments_.layers);
    if (studies_.empty()) throw FileError(arguments_.input.name + " has only the overlays, and no scan");
  }

  void run() {
    check_same_studies();
    if (is_root()) open_gallery();
    barrier();
    make_folders();
    enable_bus_error_recovery();
    std::future<Renderer> renderer_future = job_.open_renderer();
    team_ ? draw_claimed(renderer_future) : draw_pending(renderer_future);
    barrier();
    if (is_root()) report();
  }

 private:
  static std::string extension_for(const BatchArguments& arguments) {
    const bool is_movie = arguments.each.is_sequence();
    const std::string format = arguments.format.value_or(is_movie ? "mp4" : "png");
    if (is_movie ? format == "mp4" || format == "gif" : format == "png" || format == "jpg") return "." + format;
    throw UsageError(is_movie ? "--format: a movie is mp4 or gif"
                              : "--format: a picture is png or jpg; mp4 and gif need --movie");
  }

  void add_shared_overlay(const std::string& name) {
    settings_checksum_.add(fingerprint_of({name}));
    if (is_structure_set(name)) return shared_inputs_.add(name);
    // Opened now, so that a wrong name does not fail every study.
    const Input input({.name = name, .series = 0, .timeout_s = arguments_.input.timeout_s});
    input.add_all_files(shared_inputs_);
    // The name may be a header or one slice, so fingerprint all files of its series.
    const std::span<const fs::path> files = input.catalog() ? input.catalog()->files(0) : std::span<const fs::path>();
    layers_checksum_.add(fingerprint_of({.input = name, .files = {files.begin(), files.end()}}));
  }

  // The overlays that differ from study to study.
  [[nodiscard]] std::vector<std::string> own_overlays(const Study& study) const {
    const std::vector<std::string> patterns = arguments_.layers.input_names();
    std::vector<std::string> names = for_case(arguments_.layers, study).input_names();
    std::erase_if(names, [&](const std::string& name) { return std::ranges::count(patterns, name) > 0; });
    return names;
  }

  void warn_of_shared_overlays() const {
    for (const std::string& name : arguments_.layers.input_names()) {
      if (has_case(name) || studies_.size() == 1) continue;
      warn(fmt::format("{} is laid over all {} studies; if those are of different patients, put {{case}} in its path",
                       InputChoice{name}.display_name(), studies_.size()));
    }
  }

  [[nodiscard]] bool has_labels() const { return !arguments_.layers.labels.empty(); }

  [[nodiscard]] bool is_root() const { return !team_ || team_->rank() == 0; }

  void barrier() const {
    std::array nothing{0.0};
    if (team_) team_->keep_largest(nothing);
  }

  // The ranks claim studies by number, so with different lists they would skip some.
  void check_same_studies() const {
    const auto count = static_cast<double>(studies_.size());
    std::array bounds{count, -count};
    if (team_) team_->keep_largest(bounds);
    if (bounds[0] != -bounds[1]) throw FileError("the ranks found different studies; all must see the same cohort");
  }

  [[nodiscard]] RenderArguments for_picture(const std::string& name) const {
    RenderArguments picture_arguments = arguments_;
    picture_arguments.output = folder_ / name;
    return picture_arguments;
  }

  void make_folders() const {
    std::error_code error;
    if (!create_directories(records_folder(folder_), error) && error)
      throw FileError(fmt::format("cannot make {}: {}", folder_.string(), error.message()));
  }

  void open_gallery() {
    check_no_input_is_replaced();
    make_folders();
    lock_.emplace(folder_);
    if (team_) claims_.emplace(folder_);
    // A dry run, so that a wrong flag or a missing ffmpeg fails once instead of in every study.
    const RenderArguments trial = for_picture("trial" + extension_);
    const RenderOutput output(trial);
    warn_of_shared_overlays();
    remove_unfinished_files();
    for (const Study& study : studies_) rename_old_files(folder_, study);
  }

  // The files that are there now, and that this run may replace or remove.
  [[nodiscard]] std::vector<fs::path> replaceable_files() const {
    std::vector<fs::path> files{folder_ / gallery_page, folder_ / gallery_table};
    if (has_labels()) files.push_back(folder_ / gallery_statistics);
    std::set<std::string> stems;
    for (const Study& study : studies_) {
      stems.insert({study.stem, study.old_stem});
      files.push_back(record_path(folder_, study.stem));
    }
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
      const std::optional<std::string> stem = stem_of_picture(entry.path());
      if (stem && stems.contains(*stem)) files.push_back(entry.path());
    }
    return files;
  }

  void check_no_input_is_replaced() const {
    FileSet outputs;
    for (const fs::path& file : replaceable_files()) {
      check_not_an_input("-o", file, shared_inputs_);
      outputs.add(file);
    }
    if (outputs.empty()) return;
    for (const Study& study : studies_) {
      std::vector<fs::path> inputs = paths_of(study);
      for (const std::string& name : own_overlays(study))
        std::ranges::copy(paths_of({name}), std::back_inserter(inputs));
      for (const fs::path& input : inputs) {
        if (const std::optional<fs::path> output = outputs.find(input)) refuse_to_replace("-o", *output, input);
      }
    }
  }

  // Removes the temporary files of a run that was killed.
  void remove_unfinished_files() const {
    for (const fs::path& folder : {folder_, records_folder(folder_)}) {
      std::error_code ignored;
      for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (detail::is_unfinished_output(entry.path())) remove(entry.path(), ignored);
      }
    }
  }

  [[nodiscard]] bool is_finished(const PendingStudy& pending) const {
    const std::optional<StudyRecord> record = read_record(folder_, *pending.study);
    if (!record || record->fingerprint != pending.fingerprint) return false;
    if (!record->layers_fingerprint.empty() && record->layers_fingerprint != layers_checksum_.hex()) return false;
    return std::ranges::all_of(record->results, [&](const SeriesResult& result) {
      const fs::path picture = folder_ / result.picture;
      const auto is_there = [&](const std::string& name) {
        std::error_code ignored;
        return exists(folder_ / gallery_surfaces / name, ignored);
      };
      return result.error.empty() && (result.statistics || !has_labels()) &&
             std::ranges::all_of(result.surfaces, is_there) &&
             (result.checksum.empty() ? is_complete_picture(picture) : checksum_of_file(picture) == result.checksum);
    });
  }

  // Unset if an earlier run has drawn it. A failed study is tried again, as the cause may be gone.
  [[nodiscard]] std::optional<PendingStudy> if_pending(const Study& study, std::int64_t number) const {
    PendingStudy pending{&study, fingerprint_of(study) + settings_checksum_.hex(), number};
    for (const std::string& name : own_overlays(study)) pending.fingerprint += fingerprint_of({name});
    return is_finished(pending) ? std::nullopt : std::optional(pending);
  }

  void draw_pending(std::future<Renderer>& renderer) const {
    std::vector<PendingStudy> queue;
    for (const Study& study : studies_) {
      if (std::optional<PendingStudy> pending = if_pending(study, std::ssize(queue)))
        queue.push_back(std::move(*pending));
    }
    if (const std::size_t done = studies_.size() - queue.size(); done > 0)
      note(fmt::format("skipping {} of {} studies, which an earlier run has drawn", done, studies_.size()));
    std::size_t next = 0;
    draw_all([&] { return next < queue.size() ? &queue[next++] : nullptr; }, std::ssize(queue), renderer.get());
  }

  void draw_claimed(std::future<Renderer>& renderer) const {
    std::deque<PendingStudy> claimed;
    std::size_t next = 0;
    const auto take_study = [&]() -> const PendingStudy* {
      while (next < studies_.size()) {
        const std::size_t index = next++;
        if (!claim_study(folder_, index)) continue;
        if (std::optional<PendingStudy> pending = if_pending(studies_[index], static_cast<std::int64_t>(index)))
          return &claimed.emplace_back(std::move(*pending));
      }
      return nullptr;
    };
    draw_all(take_study, std::ssize(studies_), renderer.get());
  }

  // glTF names its meshes, so one file holds them all. Returns the files, within the folder of surfaces.
  [[nodiscard]] std::vector<std::string> write_surfaces(const LoadedScan& scan, const Scene& scene,
                                                        const std::string& stem) const {
    const LabelMaps maps = scan.loaded_layers.layers.label_maps();
    SurfaceOptions options = surface_options_;
    options.labels = visible_labels(scene.labels, maps);
    const std::vector<Mesh> meshes = label_surfaces(maps, options);
    if (meshes.empty()) return {};
    const fs::path pattern = stem + (surface_format_ == "glb" ? "." : "/{name}.") + surface_format_.value();
    std::error_code ignored;
    create_directories(folder_ / gallery_surfaces, ignored);
    save_meshes(folder_ / gallery_surfaces / pattern, meshes);
    std::set<std::string> files;
    for (const fs::path& file : mesh_paths(pattern, meshes)) files.insert(file);
    return {files.begin(), files.end()};
  }

  void draw(LoadedSeries& loaded, const Renderer& renderer) const {
    SeriesResult& result = loaded.result;
    const std::string name =
        loaded.pending->study->stem + (loaded.is_only_series ? "" : fmt::format("+{}", result.series)) + extension_;
    const RenderArguments picture_arguments = for_picture(name);
    result.render_ms = run_and_record(result, [&] {
      RenderOutput::check_no_input_is_replaced(picture_arguments, loaded.files, 1);
      RenderOutput output(picture_arguments, [&] { loaded.check_files_are_intact(); });
      const RenderPlan planned = job_.plan(*loaded.scan);
      std::optional<std::vector<std::string>> statistics;
      if (has_labels()) statistics = statistics_rows(*loaded.scan, planned.scene, arguments_.speed.threads);
      if (surface_format_) result.surfaces = write_surfaces(*loaded.scan, planned.scene, fs::path(name).stem());
      loaded.backend = job_.render(*loaded.scan, planned, renderer, output).backend_text();
      result.statistics = statistics;
      result.picture = name;
      result.checksum = checksum_of_file(folder_ / name);
    });
    loaded.scan.reset();
  }

  // Clears the study's fingerprint before its pictures change, so that a killed run cannot leave them looking finished.
  // The record also marks the pictures as gallery files, in case the gallery is inside a study.
  void begin(const PendingStudy& pending) const {
    write_record(folder_, *pending.study, {"", read_record(folder_, *pending.study).value_or(StudyRecord{}).results});
  }

  // Writes the study's record. Removes stale pictures, which would hide that a series now fails.
  void finish(const PendingStudy& pending, const std::vector<SeriesResult>& results) const {
    for (const SeriesResult& earlier : read_record(folder_, *pending.study).value_or(StudyRecord{}).results) {
      std::error_code ignored;
      if (!earlier.picture.empty() && std::ranges::count(results, earlier.picture, &SeriesResult::picture) == 0)
        remove(folder_ / earlier.picture, ignored);
      for (const std::string& name : earlier.surfaces) {
        const auto keeps = [&](const SeriesResult& result) { return std::ranges::count(result.surfaces, name) > 0; };
        if (std::ranges::any_of(results, keeps)) continue;
        remove(folder_ / gallery_surfaces / name, ignored);
        // A study's own folder goes with its last mesh.
        if (const fs::path inner = fs::path(name).parent_path(); !inner.empty())
          remove(folder_ / gallery_surfaces / inner, ignored);
      }
    }
    write_record(folder_, *pending.study, {pending.fingerprint, results, layers_checksum_.hex()});
  }

  void draw_all(std::function<const PendingStudy*()> take_study, std::int64_t count, const Renderer& renderer) const {
    SeriesLoader loader(arguments_, job_, std::move(take_study));
    const auto load_next = [&] { return std::async(std::launch::async, &SeriesLoader::next, &loader); };
    ProgressBar progress;
    std::vector<SeriesResult> results;
    // Most studies of a cohort give the same messages, so each is printed once. The report has them all.
    auto is_first_occurrence = [&, seen = std::set<std::string>()](const std::string& message) mutable {
      const bool is_new = !message.empty() && seen.insert(message).second;
      if (is_new) progress.clear();
      return is_new;
    };
    for (auto prefetch = load_next(); std::optional<LoadedSeries> loaded = prefetch.get();) {
      prefetch = load_next();
      if (is_root()) progress.show(loaded->pending->number, count, "studies");
      if (results.empty()) begin(*loaded->pending);
      if (loaded->scan) draw(*loaded, renderer);
      const SeriesResult& result = results.emplace_back(loaded->result);
      if (arguments_.speed.backend == "auto" && is_first_occurrence(loaded->backend)) note(loaded->backend);
      for (const std::string& warning : result.warnings) {
        if (is_first_occurrence(warning)) warn(fmt::format("{}: {}", loaded->pending->study->title, warning));
      }
      if (!result.error.empty() || arguments_.timings) progress.clear();
      if (!result.error.empty()) warn(fmt::format("{}: {}", loaded->pending->study->title, result.error));
      if (result.error.empty() && arguments_.timings)
        note(fmt::format("{}: load {:.1f} ms, render {:.1f} ms", result.picture, result.load_ms, result.render_ms));
      if (loaded->is_last) finish(*loaded->pending, std::exchange(results, {}));
    }
  }

  void report() const {
    std::vector<ReportRow> rows;
    for (const Study& study : studies_) {
      const StudyRecord missing{"", {{.error = "its record is missing; all ranks must write to one shared folder"}}};
      for (const SeriesResult& result : read_record(folder_, study).value_or(missing).results)
        rows.push_back({study.title, result});
    }
    write_text(folder_ / gallery_table, results_csv(rows));
    if (has_labels()) write_text(folder_ / gallery_statistics, statistics_csv(rows, statistics_header()));
    write_text(folder_ / gallery_page, gallery_html(rows));
    const auto failed = std::ranges::count_if(rows, [](const ReportRow& row) { return !row.result.error.empty(); });
    const auto doubtful =
        std::ranges::count_if(rows, [](const ReportRow& row) { return row.result.status() == "warning"; });
    fmt::print("{} drawn, {} failed{}; see {}\n", std::ssize(rows) - failed, failed,
               doubtful > 0 ? fmt::format(", {} with warnings", doubtful) : "",
               detail::printable((folder_ / gallery_page).native()));
    if (failed > 0)
      throw FileError(fmt::format("{} of {} could not be drawn; {} names them", failed, rows.size(),
                                  (folder_ / gallery_table).string()));
  }

  const RenderArguments& arguments_;
  std::shared_ptr<Team> team_;
  fs::path folder_;
  RenderJob job_;
  std::string extension_;
  std::optional<std::string> surface_format_;
  SurfaceOptions surface_options_;
  detail::Checksum settings_checksum_;
  detail::Checksum layers_checksum_;
  FileSet shared_inputs_;
  std::vector<Study> studies_;
  std::optional<GalleryLock> lock_;
  std::optional<StudyClaims> claims_;
};

}  // namespace

void run_batch(const BatchArguments& arguments, const std::shared_ptr<Team>& team) { Batch(arguments, team).run(); }

}  // namespace lamina::cli
