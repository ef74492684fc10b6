#include "source/api/api_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/snapshot.h"
#include "catalog/states.h"
#include "load/together.h"
#include "source/api/pull.h"
#include "storage/files.h"
#include "storage/memory_input.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr std::string_view cursor_prefix = "cursor/";

/// Whether its records are kept, so that they need not be pulled again.
bool is_settled(const LoadRecord& load) {
  return load.commit || load.status == LoadStatus::held;
}

class ApiSource final : public Source {
 public:
  ApiSource(SourceEntry entry, ApiSettings settings)
      : entry_(std::move(entry)), settings_(std::move(settings)) {}

  [[nodiscard]] Micros default_interval() const override { return 15 * micros_in_minute; }

  Status work(Turn& turn) override {
    HG_TRY(connect());
    Status done = pull_and_load(turn);
    if (!done && client_->wait_left() > 0) turn.again_in = client_->wait_left();
    return done;
  }

  Result<std::vector<Arrival>> sample(const Home& home, std::size_t records) override {
    HG_TRY(connect());
    Pull pull({.home = home,
               .entry = entry_,
               .settings = settings_,
               .client = *client_,
               .sample_records = records});
    HG_TRY(pull.prepare());
    auto cursor = HG_TRY(resume(home, pull, std::nullopt));
    HG_TRY(pull.read(cursor ? &*cursor : nullptr));
    if (cursor) HG_TRY(cursor->state());
    if (pull.targets().front().records.count() == 0) return {};
    Arrival arrival = HG_TRY(arrival_of(pull.targets().front()));
    // The pull, which may own a file, does not outlast this call.
    const auto text = std::make_shared<const std::string>(
        HG_TRY(read_all(*HG_TRY(arrival.open()), std::size_t{1} << 30)));
    arrival.open = [text]() -> Result<std::unique_ptr<InputFile>> { return memory_input(text); };
    return std::vector{std::move(arrival)};
  }

  Result<std::string> reset(const Home& home, const std::string& to) override {
    const bool starts_over = to.empty() || to == "earliest";
    if (!starts_over && !settings_.incremental) {
      return fail(Errc::usage, "--to needs an incremental source; this one always pulls all.");
    }
    const std::string key = cursor_key(HG_TRY(get_table(home.catalog(), entry_.table)));
    Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
    HG_TRY(remove_states(transaction, entry_.job, cursor_prefix));
    HG_TRY(forget_refused_token(transaction, entry_.job));
    if (!starts_over) HG_TRY(put_state(transaction, entry_.job, key, Cursor::state_at(to)));
    HG_TRY(transaction.commit());
    return fmt::format(
        "It will pull {}.{}", starts_over ? "from the beginning" : "from " + printable(to),
        settings_.incremental ? " A table with no primary key takes those rows again." : "");
  }

 private:
  Status connect() {
    if (!client_) client_ = HG_TRY(ApiClient::make(entry_, settings_));
    return {};
  }

  /// A table that is dropped and made again, or another one, starts from the beginning.
  [[nodiscard]] std::string cursor_key(const Table& table) const {
    return fmt::format("{}{}/{}", cursor_prefix, table.id,
                       settings_.incremental ? settings_.incremental->field.written : "");
  }

  Result<std::optional<Cursor>> resume(const Home& home, Pull& pull,
                                       const std::optional<std::string>& stored) const {
    if (!settings_.incremental) return std::nullopt;
    const bool has_key = !pull.targets().front().table.contract->primary_key.empty();
    return Cursor::resume(*settings_.incremental, stored, has_key, home.clock().now());
  }

  Result<Arrival> arrival_of(Pull::Target& target) const {
    return Arrival{.source = entry_.job,
                   .name = target.name,
                   .open = HG_TRY(target.records.finish()),
                   .format = FileFormat::json,
                   .decoder = [](const Contract& contract, InputFile& input, DecodeOptions options,
                                 const DecodedSink& sink) {
                     options.name.clear();  // The URL's extension says nothing of the spool.
                     return decode(contract, input, options, sink);
                   }};
  }

  Status pull_and_load(Turn& turn) {
    const Home& home = turn.home;
    Pull pull({.home = home,
               .entry = entry_,
               .settings = settings_,
               .client = *client_,
               .stop = turn.stop});
    HG_TRY(pull.prepare());
    const std::string key = cursor_key(pull.targets().front().table);
    const auto stored = HG_TRY(find_state(home.catalog(), entry_.job, key));
    auto cursor = HG_TRY(resume(home, pull, stored));
    HG_TRY(pull.read(cursor ? &*cursor : nullptr));
    const std::string state = cursor ? HG_TRY(cursor->state()) : "";

    std::list<Arrival> arrivals;
    std::vector<Consignment> consignments;
    for (Pull::Target& target : pull.targets()) {
      if (!HG_TRY(has_news(home, target))) continue;
      arrivals.push_back(HG_TRY(arrival_of(target)));
      consignments.push_back({.table = target.table.id,
                              .arrivals = {&arrivals.back(), 1},
                              .replace = settings_.replaces,
                              .may_reject_all = !settings_.replaces});
    }
    if (arrivals.empty()) return {};
    arrivals.front().on_commit = [&](Transaction& transaction, const LoadRecord& load) {
      if (state.empty() || !is_settled(load)) return Status();
      return advance_state(transaction, entry_.job, key, stored, state);
    };
    return land(turn, consignments);
  }

  /// A full refresh that finds nothing is news only to a table that has rows.
  Result<bool> has_news(const Home& home, const Pull::Target& target) const {
    return target.records.count() > 0 ||
           (settings_.replaces &&
            HG_TRY(read_snapshot(home.catalog(), target.table.id)).live_rows() > 0);
  }

  static Status land(Turn& turn, std::span<const Consignment> consignments) {
    Status landed;
    const auto report = [&](const LoadOutcome& outcome) {
      turn.on_outcome(outcome);
      if (landed && !is_settled(outcome.record))
        landed = fail(Errc::refused, outcome.record.message);
    };
    LoadOptions options = turn.load_options();
    if (consignments.size() == 1) {
      options.replace = consignments.front().replace;
      HG_TRY(load(turn.home, consignments.front().table, consignments.front().arrivals, options,
                  report));
    } else {
      std::ranges::for_each(HG_TRY(load_together(turn.home, consignments, options)), report);
    }
    return landed;
  }

  SourceEntry entry_;
  ApiSettings settings_;
  /// It lasts from turn to turn, with its token and its limits.
  std::unique_ptr<ApiClient> client_;
};

}  // namespace

Result<std::unique_ptr<Source>> make_api_source(const SourceEntry& entry) {
  return std::make_unique<ApiSource>(entry, HG_TRY(ApiSettings::read(entry)));
}

}  // namespace headgate
