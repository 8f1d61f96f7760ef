#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "batch_report.hpp"
#include "lamina/detail/checksum.hpp"
#include "lamina/output_file.hpp"
#include "notes.hpp"
#include "program.hpp"
#include "progress_bar.hpp"
#include "render_job.hpp"

namespace lamina::cli {
namespace {

namespace fs = std::filesystem;

struct Chore {
  const Study* study;
  std::string stamp;
};

// One series on its way from the loader to the painter.
struct Loaded {
  const Chore* chore = nullptr;
  SeriesResult result;
  std::optional<Scan> scan;
  // Which back end drew it, and why.
  std::string backend;
  bool is_alone = true;
  bool is_last = true;
};

// Keeps what `work` says and throws, and returns its time.
template <class Work>
double attempt(SeriesResult& result, const Work& work) {
  const detail::Stopwatch clock;
  const CapturedNotes notes;
  try {
    work();
  } catch (const std::bad_alloc&) {
    result.error = "out of memory";
  } catch (const std::exception& error) {
    result.error = error.what();
  }
  result.warnings.insert(result.warnings.end(), notes.lines.begin(), notes.lines.end());
  return clock.ms();
}

// Goes through every series of the studies. For one thread at a time.
class SeriesLoader {
 public:
  SeriesLoader(const RenderArguments& arguments, const RenderJob& job, std::span<const Chore> chores)
      : arguments_(arguments), job_(job), chores_(chores) {}

  std::optional<Loaded> next() {
    if (chores_.empty()) return std::nullopt;
    Loaded loaded{&chores_.front()};
    loaded.result.load_ms = attempt(loaded.result, [&] {
      if (!input_) open(*loaded.chore->study);
      const std::size_t turn = turn_++;
      loaded.is_alone = series_.size() == 1;
      loaded.is_last = turn_ == series_.size() + damaged_.size();
      if (turn >= series_.size()) throw FileError(damaged_[turn - series_.size()]);
      const SeriesInfo& info = input_->series()[series_[turn]];
      loaded.result.series = arguments_.input.series.value_or(turn);
      loaded.result.description = info.description;
      loaded.result.modality = info.modality;
      loaded.result.size = {info.extent.width, info.extent.height, info.extent.depth};
      loaded.scan = job_.load(input_->with(series_[turn]));
    });
    if (loaded.is_last) {
      input_.reset();
      chores_ = chores_.subspan(1);
    }
    return loaded;
  }

 private:
  void open(const Study& study) {
    InputChoice choice = arguments_.input;
    choice.name = study.input;
    // A session's window is for the values that it showed.
    if (const detail::Content* saved = job_.saved_content()) {
      choice.suv = choice.suv || saved->volume.suv;
      choice.frame = choice.frame.value_or(saved->volume.frame);
    }
    const std::optional<int> only = choice.series;
    const bool is_known = study.catalog && only.value_or(0) < std::ssize(study.series);
    if (is_known) choice.series = study.series[only.value_or(0)];
    const Input& input = input_.emplace(choice, arguments_.speed.threads, is_known ? study.catalog : std::nullopt);
    turn_ = 0;
    damaged_.clear();
    series_ = only ? std::vector{input.chosen()} : study.series;
    if (!series_.empty()) return;
    for (int i = 0; i < std::ssize(input.series()); ++i) series_.push_back(i);
    for (const SkippedFile& file : input.skipped()) {
      if (is_named_as_volume(file.path)) damaged_.push_back(file.message());
    }
  }

  const RenderArguments& arguments_;
  const RenderJob& job_;
  std::span<const Chore> chores_;
  std::optional<Input> input_;
  // Each of these takes a turn.
  std::vector<int> series_;
  std::vector<std::string> damaged_;
  std::size_t turn_ = 0;
};

class Batch {
 public:
  Batch(const BatchArguments& arguments, std::shared_ptr<Team> team)
      : arguments_(arguments.each),
        team_(std::move(team)),
        folder_(arguments_.output.value()),
        job_(arguments_),
        ending_(ending_for(arguments)) {
    settings_.add(arguments.settings);
    for (const char* flag : {"--scene", "--vp"}) {
      if (arguments_.scene.contains(flag)) settings_.add(read_text(arguments_.scene.at(flag).front()));
    }
    for (const auto& layer : {arguments_.layers.mask, arguments_.layers.labels, arguments_.layers.fuse}) {
      if (!layer) continue;
      // Opened for a trial, so that a wrong name does not fail every study.
      static_cast<void>(Input({.name = *layer, .series = 0, .timeout_s = arguments_.input.timeout_s}));
      settings_.add(stamp_of({*layer}));
    }
    studies_ = list_studies(arguments_.input, folder_);
    std::error_code error;
    if (!create_directories(records_folder(folder_), error) && error)
      throw FileError(fmt::format("cannot make {}: {}", folder_.string(), error.message()));
    // A trial, so that a wrong flag or a missing ffmpeg does not fail every study.
    const RenderArguments trial = for_picture("trial" + ending_);
    const RenderOutput output(trial);
  }

  void run() {
    if (leads()) remove_unfinished_files();
    meet();
    check_same_studies();
    std::future<Renderer> opening = job_.open_renderer();
    const std::vector<Chore> chores = own_chores();
    if (const std::size_t done = studies_.size() - chores.size(); !team_ && done > 0)
      note(fmt::format("skipping {} of {} studies, which an earlier run has drawn", done, studies_.size()));
    draw_all(chores, opening.get());
    meet();
    if (leads()) report();
  }

 private:
  static std::string ending_for(const BatchArguments& arguments) {
    const bool is_movie = arguments.each.movie.has_value();
    const std::string format = arguments.format.value_or(is_movie ? "mp4" : "png");
    if (is_movie ? format == "mp4" || format == "gif" : format == "png" || format == "jpg") return "." + format;
    throw UsageError(is_movie ? "--format: a movie is mp4 or gif"
                              : "--format: a picture is png or jpg; mp4 and gif need --movie");
  }

  [[nodiscard]] bool leads() const { return !team_ || team_->rank() == 0; }

  void meet() const {
    std::array nothing{0.0};
    if (team_) team_->keep_largest(nothing);
  }

  // They take the studies in turn, so with different lists they would pass some over.
  void check_same_studies() const {
    const auto count = static_cast<double>(studies_.size());
    std::array bounds{count, -count};
    if (team_) team_->keep_largest(bounds);
    if (bounds[0] != -bounds[1]) throw FileError("the ranks found different studies; all must see the same cohort");
  }

  [[nodiscard]] RenderArguments for_picture(const std::string& name) const {
    RenderArguments own = arguments_;
    own.output = folder_ / name;
    return own;
  }

  // What a killed run was writing.
  void remove_unfinished_files() const {
    for (const fs::path& folder : {folder_, records_folder(folder_)}) {
      std::error_code ignored;
      for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (detail::is_unfinished_output(entry.path())) remove(entry.path(), ignored);
      }
    }
  }

  // A study that failed is tried again, as its cause may have passed. Members take the studies in turn.
  [[nodiscard]] std::vector<Chore> own_chores() const {
    std::vector<Chore> chores;
    for (std::size_t i = team_ ? team_->rank() : 0; i < studies_.size(); i += team_ ? team_->size() : 1) {
      const Chore chore{&studies_[i], stamp_of(studies_[i]) + settings_.hex()};
      const std::optional<StudyRecord> record = read_record(folder_, studies_[i]);
      const auto is_there = [&](const SeriesResult& result) {
        return result.error.empty() && access((folder_ / result.picture).c_str(), F_OK) == 0;
      };
      if (!record || record->stamp != chore.stamp || !std::ranges::all_of(record->results, is_there))
        chores.push_back(chore);
    }
    return chores;
  }

  void draw(Loaded& loaded, const Renderer& renderer) const {
    SeriesResult& result = loaded.result;
    const std::string name =
        loaded.chore->study->stem + (loaded.is_alone ? "" : fmt::format("+{}", result.series)) + ending_;
    const RenderArguments own = for_picture(name);
    result.render_ms = attempt(result, [&] {
      RenderOutput output(own);
      loaded.backend = job_.paint(*loaded.scan, job_.plan(*loaded.scan), renderer, output).backend_text();
      result.picture = name;
    });
    loaded.scan.reset();
  }

  // Its pictures are about to change, so a kill must not leave them under the earlier stamp.
  void begin(const Chore& chore) const {
    if (const std::optional<StudyRecord> earlier = read_record(folder_, *chore.study))
      write_record(folder_, *chore.study, {"", earlier->results});
  }

  // A picture of an earlier run must not pass for one of a study that now fails.
  void finish(const Chore& chore, const std::vector<SeriesResult>& results) const {
    for (const SeriesResult& earlier : read_record(folder_, *chore.study).value_or(StudyRecord{}).results) {
      std::error_code ignored;
      if (!earlier.picture.empty() && std::ranges::count(results, earlier.picture, &SeriesResult::picture) == 0)
        remove(folder_ / earlier.picture, ignored);
    }
    write_record(folder_, *chore.study, {chore.stamp, results});
  }

  void draw_all(const std::vector<Chore>& chores, const Renderer& renderer) const {
    SeriesLoader loader(arguments_, job_, chores);
    const auto load_next = [&] { return std::async(std::launch::async, &SeriesLoader::next, &loader); };
    ProgressBar progress;
    std::vector<SeriesResult> results;
    // The same holds for most studies of a cohort, and the report has it for each.
    auto is_news = [&, said = std::set<std::string>()](const std::string& words) mutable {
      const bool is_new = !words.empty() && said.insert(words).second;
      if (is_new) progress.clear();
      return is_new;
    };
    for (auto coming = load_next(); std::optional<Loaded> loaded = coming.get();) {
      coming = load_next();
      if (leads()) progress.show(loaded->chore - chores.data(), std::ssize(chores), "studies");
      if (results.empty()) begin(*loaded->chore);
      if (loaded->scan) draw(*loaded, renderer);
      const SeriesResult& result = results.emplace_back(loaded->result);
      if (arguments_.speed.backend == "auto" && is_news(loaded->backend)) note(loaded->backend);
      for (const std::string& warning : result.warnings) {
        if (is_news(warning)) warn(fmt::format("{}: {}", loaded->chore->study->title, warning));
      }
      if (!result.error.empty() || arguments_.timings) progress.clear();
      if (!result.error.empty()) warn(fmt::format("{}: {}", loaded->chore->study->title, result.error));
      if (result.error.empty() && arguments_.timings)
        note(fmt::format("{}: load {:.1f} ms, render {:.1f} ms", result.picture, result.load_ms, result.render_ms));
      if (loaded->is_last) finish(*loaded->chore, std::exchange(results, {}));
    }
  }

  void report() const {
    std::vector<ReportRow> rows;
    for (const Study& study : studies_) {
      const StudyRecord missing{"", {{.error = "its record is missing; all ranks must write to one shared folder"}}};
      for (const SeriesResult& result : read_record(folder_, study).value_or(missing).results)
        rows.push_back({study.title, result});
    }
    write_text(folder_ / "results.csv", results_csv(rows));
    write_text(folder_ / "index.html", gallery_html(rows));
    const auto failed = std::ranges::count_if(rows, [](const ReportRow& row) { return !row.result.error.empty(); });
    const auto doubtful =
        std::ranges::count_if(rows, [](const ReportRow& row) { return row.result.status() == "warning"; });
    fmt::print("{} drawn, {} failed{}; see {}\n", std::ssize(rows) - failed, failed,
               doubtful > 0 ? fmt::format(", {} with warnings", doubtful) : "", (folder_ / "index.html").string());
    if (failed > 0)
      throw FileError(fmt::format("{} of {} could not be drawn; {} names them", failed, rows.size(),
                                  (folder_ / "results.csv").string()));
  }

  const RenderArguments& arguments_;
  std::shared_ptr<Team> team_;
  fs::path folder_;
  RenderJob job_;
  std::string ending_;
  detail::Checksum settings_;
  std::vector<Study> studies_;
};

}  // namespace

void run_batch(const BatchArguments& arguments, const std::shared_ptr<Team>& team) { Batch(arguments, team).run(); }

}  // namespace lamina::cli
