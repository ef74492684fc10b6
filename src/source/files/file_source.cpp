#include "source/files/file_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "load/wording.h"
#include "net/backoff.h"
#include "source/files/pass.h"
#include "work/log.h"

namespace headgate {
namespace {

/// `run` waits out so many settling times for a file that keeps changing, and then leaves it.
constexpr int waits_max = 3;

class PlacedSource final : public FileSource {
 public:
  PlacedSource(FileRules rules, PlaceMaker make_place)
      : rules_(std::move(rules)), make_place_(std::move(make_place)) {}

  [[nodiscard]] Micros default_interval() const override { return rules_.interval; }

  [[nodiscard]] bool can_be_shared() const override { return rules_.is_shared; }

  void watch(const Wake& wake) override {
    if (rules_.watches) wake_ = wake;
  }

  Status work(Turn& turn) override {
    if (turn.is_only_turn) wake_ = nullptr;
    FileSite& site = *HG_TRY(open(turn.stop));
    Status done = pass(turn, site, [&](FilePass& files) { return look_around(turn, site, files); });
    if (turn.is_only_turn && site.known) HG_TRY(wait_for_unsettled(turn, site));
    if (const auto times = site.settling.times_to_wait(); times && !turn.is_only_turn && done) {
      turn.again_in = times->shortest;
    }
    HG_TRY(std::move(done));
    return turn.is_scheduled && turn.shard == 0 ? site.shelves.expire(turn.home) : Status();
  }

  Status take(Turn& turn, std::span<const std::string> paths) override {
    return pass(turn, *HG_TRY(open(turn.stop)),
                [&](FilePass& files) { return files.look_at(paths, Sight::message); });
  }

  Result<Shelves*> shelves() override { return &HG_TRY(open())->shelves; }

  /// The smallest files that have anything in them.
  Result<std::vector<Arrival>> sample(const Home& home, std::size_t records) override {
    const FileSite& site = *HG_TRY(open());
    const Table table = HG_TRY(get_table(home.catalog(), rules_.table));
    std::vector<PlacedFile> files = HG_TRY(site.list(home));
    std::ranges::sort(files, {}, &PlacedFile::size);
    std::vector<Arrival> arrivals;
    for (const PlacedFile& file : files) {
      const auto path = site.own_path(home, file);
      if (!path || file.size == 0 || site.place.writer_of(file).is_open) continue;
      Arrival arrival = site.arrival_for(file, *path, *table.contract);
      if (!arrival.ignored_because.empty()) continue;
      arrival.open = [place = place_.get(), file] { return place->open(file); };
      arrivals.push_back(std::move(arrival));
      if (arrivals.size() == records) break;
    }
    return arrivals;
  }

  Result<std::string> reset(const Home& home, const std::string& to) override {
    if (!to.empty()) {
      return fail(Errc::usage, "a source of files has no position to go to. Leave out --to.");
    }
    const KnownFiles known = HG_TRY(recall_files(home.catalog(), rules_.job));
    Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
    for (const auto& entry : known) HG_TRY(forget_known_file(transaction, rules_.job, entry.first));
    HG_TRY(transaction.commit());
    if (site_) site_->known.reset();
    return "Every file will be read again. Those that have landed will be duplicates, and the "
           "others get another try.";
  }

 private:
  Result<FileSite*> open(const std::stop_token& stop = {}) {
    if (!place_) place_ = HG_TRY(make_place_());
    place_->set_stop(stop);
    if (site_) return &*site_;
    HG_TRY(place_->reach());
    ShelfRules shelves = rules_.shelves ? HG_TRY(rules_.shelves(*place_)) : ShelfRules();
    if (wake_) place_->watch(wake_);
    return &site_.emplace(FileSite{.rules = rules_,
                                   .place = *place_,
                                   .shelves = Shelves(*place_, rules_.job, std::move(shelves)),
                                   .settling = Settling(rules_.settle)});
  }

  Status pass(Turn& turn, FileSite& site, const std::function<Status(FilePass&)>& look) {
    if (!site.known) site.known = HG_TRY(recall_files(turn.home.catalog(), rules_.job));
    FilePass files(site, *site.known, turn);
    Status done = look(files).and_then([&] { return files.finish(); });
    if (done) return files.trouble();
    site.known.reset();
    has_scanned_ = false;
    return done;
  }

  Status look_around(const Turn& turn, FileSite& site, FilePass& files) {
    const News news = site.place.take_news();
    const bool scans = turn.is_scheduled || news.is_incomplete || !has_scanned_;
    has_scanned_ = true;
    HG_TRY(files.look_at(news.finished, Sight::event));
    return scans ? files.scan() : files.look_at(site.settling.due(), Sight::scan);
  }

  Status wait_for_unsettled(Turn& turn, FileSite& site) {
    for (int look = 0; look < waits_max; ++look) {
      const auto times = site.settling.times_to_wait();
      if (!times) break;
      if (!pause_for(times->longest, turn.stop)) return fail(Errc::cancelled, "stopped.");
      HG_TRY(pass(turn, site, [&](FilePass& files) {
        return files.look_at(site.settling.due(), Sight::scan);
      }));
    }
    if (site.settling.size() > 0) {
      log_line(fmt::format("{}: {} still being written, and left for the next run.", rules_.job,
                           counted(site.settling.size(), "file")));
    }
    return {};
  }

  FileRules rules_;
  PlaceMaker make_place_;
  Wake wake_;
  std::unique_ptr<Place> place_;
  std::optional<FileSite> site_;
  bool has_scanned_ = false;
};

}  // namespace

std::unique_ptr<FileSource> make_file_source(FileRules rules, PlaceMaker make_place) {
  return std::make_unique<PlacedSource>(std::move(rules), std::move(make_place));
}

}  // namespace headgate
