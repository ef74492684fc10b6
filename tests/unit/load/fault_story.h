#pragma once

#include <functional>
#include <string>
#include <vector>

#include "catalog/home.h"
#include "contract/contract.h"
#include "support/sandbox.h"

namespace headgate::faults {

/// What a user can see of a home's table.
struct State {
  /// 0 if there is no table.
  int contract_version = 0;
  /// Each live row as `id=v`, then each open reject as `file:line`.
  std::string rows;
  /// The loads that have landed, are held or are undone, with their counts but not their numbers.
  std::string ledger;

  bool operator==(const State&) const = default;
  [[nodiscard]] std::string text() const;
};

/// Reads the home in `folder`, if there is one. Fails unless `verify` finds nothing wrong.
[[nodiscard]] Result<State> read_state(const std::string& folder, FileSystem& files, Clock& clock);

/// Keyed by `id` and ordered by `v`, which must be at most `v_max`.
[[nodiscard]] std::shared_ptr<const Contract> story_contract(int v_max);

/// One command.
struct Step {
  std::string name;
  std::function<Status(const Home&)> run;
  /// State::rows afterwards.
  std::string rows;
  /// Whether running it again after it has taken effect must succeed, and change nothing.
  bool is_repeatable = true;
  /// How long the clock has run by then.
  int day = 0;
};

/// A table's life, with every kind of commit.
class Story {
 public:
  Story();

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  /// Opens the home, runs the step and closes it, as a process would.
  [[nodiscard]] static Status run(const Step& step, const std::string& folder, FileSystem& files);

 private:
  sandbox::TempFolder inputs_;
  std::vector<Step> steps_;
};

/// Fails unless each file lands or is a duplicate.
[[nodiscard]] Status load_files(const Home& home, const std::vector<std::string>& paths);

}  // namespace headgate::faults
