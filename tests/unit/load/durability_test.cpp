#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "base/workers.h"
#include "fault_disk.h"
#include "fault_story.h"
#include "load/backup.h"
#include "load/load.h"
#include "table/compaction.h"

namespace headgate::faults {
namespace {

using namespace sandbox;

/// A disk that starts as a copy of an image.
struct Machine {
  explicit Machine(const DiskImage& image) : disk(filled(folder, image)) {}
  static std::string filled(const TempFolder& folder, const DiskImage& image) {
    write_image(image, folder.path());
    return folder.path();
  }
  Status run(const Step& step) { return Story::run(step, folder / "home", disk); }
  Result<State> state(std::string_view home = "home") {
    return read_state(folder / home, disk, clock);
  }

  TempFolder folder;
  FaultDisk disk;
  FakeClock clock;
};

/// A step as it goes when nothing disturbs it.
struct Rehearsal {
  const Step* step;
  DiskImage disk_before;
  State before;
  State after;
};

const std::vector<Rehearsal>& rehearsals() {
  static const Story story;
  static const std::vector<Rehearsal> all = [] {
    std::vector<Rehearsal> done;
    Machine machine({});
    for (const Step& step : story.steps()) {
      done.push_back({&step, read_image(machine.folder.path()), must(machine.state())});
      must(machine.run(step));
      done.back().after = must(machine.state());
    }
    return done;
  }();
  return all;
}

const Rehearsal& rehearsal_of(std::string_view name) {
  return *std::ranges::find(
      rehearsals(), name, [](const Rehearsal& done) { return std::string_view(done.step->name); });
}

/// The checker that the tests share. An acknowledged step has taken effect, and another has done so
/// wholly or not at all. Nothing is damaged, and resuming gives what an undisturbed run does.
Status check_recovery(Machine& machine, const Rehearsal& expected, bool acknowledged) {
  const State found = HG_TRY(machine.state());
  if (found != expected.after && (acknowledged || found != expected.before)) {
    return fail(Errc::corrupt,
                fmt::format("{}acknowledged; found {}\nexpected {}", acknowledged ? "" : "not ",
                            found.text(), expected.after.text()));
  }
  if (found == expected.after && !expected.step->is_repeatable) return {};
  HG_TRY(machine.run(*expected.step));
  const State resumed = HG_TRY(machine.state());
  if (resumed == expected.after) return {};
  return fail(Errc::corrupt, "after resuming, found " + resumed.text());
}

enum class Failure : std::uint8_t { once, for_good, full_disk };

/// Fails the step's call number `first`, counting from 0. Returns whether it made so many.
Result<bool> fail_call(const Rehearsal& rehearsal, Failure failure, std::size_t first) {
  Machine machine(rehearsal.disk_before);
  std::size_t calls = 0;
  std::string failed;
  machine.disk.before_call = [&](const Call& call) {
    const bool takes_room = call.action == Action::create || call.action == Action::write;
    if (failure == Failure::full_disk && !takes_room) return 0;
    const std::size_t number = calls++;
    if (number == first) failed = call.path;
    if (number < first || (number > first && failure == Failure::once)) return 0;
    return failure == Failure::full_disk ? ENOSPC : EIO;
  };
  const Status outcome = machine.run(*rehearsal.step);
  machine.disk.before_call = nullptr;

  Status checked = check_recovery(machine, rehearsal, outcome.has_value());
  if (!outcome && failure == Failure::full_disk &&
      !outcome.error().message.contains("the disk is full")) {
    checked = fail(Errc::io, "an unclear error: " + outcome.error().message);
  }
  if (checked) return calls > first;
  return std::unexpected(
      std::move(checked).error().in(fmt::format("call {} to {}", first, failed)));
}

/// Cuts the power before each call that makes something durable or removes it, and at the end.
/// Gives each disk that this could leave, and whether the work had been acknowledged.
std::map<DiskImage, bool> cut_power(Machine& machine, std::size_t seed,
                                    const std::function<Status()>& work) {
  std::map<DiskImage, bool> images;
  std::mt19937 random(seed);
  const auto cut = [&](bool acknowledged) {
    for (const Survivors survivors :
         {Survivors::none, Survivors::catalog, Survivors::random, Survivors::random}) {
      images[machine.disk.after_power_cut(survivors, random)] |= acknowledged;
    }
  };
  machine.disk.before_call = [&](const Call& call) {
    if (call.action >= Action::sync && call.action <= Action::remove) cut(false);
    return 0;
  };
  must(work());
  machine.disk.before_call = nullptr;
  cut(true);
  return images;
}

/// Runs the story's first steps on one disk, so that what one leaves unsynced can harm the next.
Status survive_power_cuts(std::size_t steps, std::function<bool(const Call&)> skips_sync) {
  Machine machine({});
  machine.disk.skips_sync = std::move(skips_sync);
  std::size_t seed = 0;
  for (const Rehearsal& rehearsal : std::span(rehearsals()).first(steps)) {
    for (const auto& [image, acknowledged] :
         cut_power(machine, ++seed, [&] { return machine.run(*rehearsal.step); })) {
      Machine rebooted(image);
      Status checked = check_recovery(rebooted, rehearsal, acknowledged);
      if (!checked) return std::unexpected(std::move(checked).error().in(rehearsal.step->name));
    }
  }
  return {};
}

TEST(Durability, TheStoryRunsAsWritten) {
  for (const Rehearsal& rehearsal : rehearsals()) {
    EXPECT_EQ(rehearsal.after.rows, rehearsal.step->rows) << rehearsal.step->name;
  }
}

class FailingCalls : public testing::TestWithParam<Failure> {};

TEST_P(FailingCalls, LeaveEachCommandWholeOrUndone) {
  const auto& all = rehearsals();
  must(for_each_parallel(all.size(), core_count(), [&](std::size_t step, std::size_t) {
    std::size_t call = 0;
    Result<bool> was_reached = true;
    while (was_reached.value_or(false)) was_reached = fail_call(all[step], GetParam(), call++);
    EXPECT_TRUE(was_reached) << all[step].step->name << ": " << was_reached.error().message;
    EXPECT_GT(call, 5U) << all[step].step->name << " went round the faulty disk";
    return Status();
  }));
}

INSTANTIATE_TEST_SUITE_P(Durability, FailingCalls,
                         testing::Values(Failure::once, Failure::for_good, Failure::full_disk));

TEST(Durability, APowerCutLosesNothingAcknowledged) {
  must(survive_power_cuts(rehearsals().size(), nullptr));
}

TEST(Durability, LeavingOutAnyKindOfSyncIsNoticed) {
  for (const char* ending :
       {".parquet", ".index", "/tables/1", "/tables", "/home", ".sqlite", ".sqlite-wal"}) {
    const auto skips = [&](const Call& call) { return call.path.ends_with(ending); };
    EXPECT_FALSE(survive_power_cuts(2, skips)) << ending;
  }
}

TEST(Durability, ABackupIsWholeOrNoHome) {
  const Rehearsal& rehearsal = rehearsal_of("release");
  Machine machine(rehearsal.disk_before);
  const auto work = [&]() -> Status {
    const Home home = HG_TRY(Home::open(machine.folder / "home", machine.disk, machine.clock));
    HG_TRY(back_up(home, machine.folder / "copy", 1));
    return {};
  };
  for (const auto& [image, acknowledged] : cut_power(machine, 1, work)) {
    const State found = must(Machine(image).state("copy"));
    EXPECT_TRUE(found == rehearsal.before || (!acknowledged && found == State())) << found.text();
  }
}

/// Two processes send the same files in different orders and compact, each until it hears that it
/// has succeeded. Now and then a sync fails, so that a commit's outcome is unknown.
Result<State> race(const std::vector<std::string>& paths, unsigned seed) {
  Machine machine(rehearsal_of("load").disk_before);
  std::mt19937 luck(seed);
  machine.disk.before_call = [&](const Call& call) {
    if (luck() % 16 == 0) std::this_thread::yield();
    return call.action == Action::sync && luck() % 12 == 0 ? EIO : 0;
  };
  HG_TRY(run_workers(2, [&](std::size_t worker) -> Status {
    std::mt19937 random((2 * seed) + worker);
    std::vector<std::string> order = paths;
    std::ranges::shuffle(order, random);
    const Home home = HG_TRY(Home::open(machine.folder / "home", machine.disk, machine.clock));
    for (std::span rest(order); !rest.empty();) {
      const auto batch = rest.first(std::min<std::size_t>(rest.size(), 1 + (random() % 2)));
      Status outcome = load_files(home, {batch.begin(), batch.end()});
      if (outcome) rest = rest.subspan(batch.size());
      if (outcome && random() % 3 == 0) {
        outcome = compact(home, 1, {.thorough = true, .retention = 0}).transform([](auto) {});
      }
      const bool was_injected = !outcome && outcome.error().message.contains("Input/output error");
      if (!outcome && !was_injected && outcome.error().code != Errc::conflict) return outcome;
      machine.clock.advance(1);
    }
    return {};
  }));
  machine.disk.before_call = nullptr;
  return machine.state();
}

TEST(Durability, RacingCommittersLandEachFileOnce) {
  const TempFolder inputs;
  std::vector<std::string> paths;
  for (int v = 1; v <= 4; ++v) {
    paths.push_back(inputs / fmt::format("{}.csv", v));
    write_file(paths.back(), fmt::format("id,v\n0,{0}\n{0},{0}\n{1},{0}\n", v, v + 1));
  }
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Result<State> state = race(paths, seed);
    ASSERT_TRUE(state) << "seed " << seed << ": " << state.error().message;
    ASSERT_EQ(state->rows, "0=4 1=1 2=2 3=3 4=4 5=4") << "seed " << seed;
    ASSERT_EQ(std::ranges::count(state->ledger, '\n') + 1, std::ssize(paths))
        << "seed " << seed << ": " << state->text();
  }
}

}  // namespace
}  // namespace headgate::faults
