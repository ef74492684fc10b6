#include "source/api/api_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "catalog/snapshot.h"
#include "catalog/states.h"
#include "load/together.h"
#include "source/api/pull.h"
#include "source/api/record_pipe.h"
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
    Pull::Target& own = pull.targets().front();
    if (own.records.count() == 0) return {};
    // The pull, which may own a file, does not outlast this call.
    const auto text = std::make_shared<const std::string>(
        HG_TRY(read_all(*HG_TRY(HG_TRY(own.records.finish())()), std::size_t{1} << 30)));
    return std::vector{arrival_of(own, [text] { return memory_input(text); })};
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

  [[nodiscard]] Arrival arrival_of(const Pull::Target& target, decltype(Arrival::open) open) const {
    return {.source = entry_.job,
            .name = target.name,
            .open = std::move(open),
            .format = FileFormat::json,
            .decoder = [](const Contract& contract, InputFile& input, DecodeOptions options,
                          const DecodedSink& sink) {
              options.name.clear();  // The URL's extension says nothing of the records.
              return decode(contract, input, options, sink);
            }};
  }

  /// A large pull for one table is loaded while it goes on. Any other is loaded once it is whole.
  Status pull_and_load(Turn& turn) {
    const Home pullers_home = HG_TRY(turn.home.open_again());
    std::stop_source stop;
    const std::stop_callback forward_stop(turn.stop, [&] { stop.request_stop(); });
    Pull pull({.home = pullers_home,
               .entry = entry_,
               .settings = settings_,
               .client = *client_,
               .stop = stop.get_token()});
    HG_TRY(pull.prepare());
    Pull::Target& own = pull.targets().front();
    const std::string key = cursor_key(own.table);
    const auto stored = HG_TRY(find_state(turn.home.catalog(), entry_.job, key));
    auto cursor = HG_TRY(resume(turn.home, pull, stored));

    RecordPipe pipe;
    if (pull.targets().size() == 1) {
      own.records.divert([&](std::string& piece) { return pipe.write(piece, stop.get_token()); });
    }
    std::string state;
    const auto read = [&]() -> Status {
      HG_TRY(pull.read(cursor ? &*cursor : nullptr));
      if (cursor) state = HG_TRY(cursor->state());
      return own.records.flush();
    };
    const auto move_cursor = [&](Transaction& transaction, const LoadRecord& load) {
      if (!is_settled(load) || state.empty()) return Status();
      return advance_state(transaction, entry_.job, key, stored, state);
    };
    Status pulled;
    std::jthread puller([&] { pipe.close((pulled = read()).has_value()); });
    if (!pipe.wait_for_first()) {
      puller.join();
      return pulled.and_then([&] { return land_spooled(turn, pull, move_cursor); });
    }
    Arrival arrival = arrival_of(own, [&] { return pipe.reader(); });
    arrival.on_commit = move_cursor;
    const Consignment only = consignment_of(own, arrival);
    Status landed = land(turn, {&only, 1});
    stop.request_stop();
    puller.join();
    return !pulled && pulled.error().code != Errc::cancelled ? pulled : landed;
  }

  Status land_spooled(Turn& turn, Pull& pull, decltype(Arrival::on_commit) on_commit) const {
    std::list<Arrival> arrivals;
    std::vector<Consignment> consignments;
    for (Pull::Target& target : pull.targets()) {
      if (!HG_TRY(has_news(turn.home, target))) continue;
      arrivals.push_back(arrival_of(target, HG_TRY(target.records.finish())));
      consignments.push_back(consignment_of(target, arrivals.back()));
    }
    if (arrivals.empty()) return {};
    arrivals.front().on_commit = std::move(on_commit);
    return land(turn, consignments);
  }

  [[nodiscard]] Consignment consignment_of(const Pull::Target& target,
                                           const Arrival& arrival) const {
    return {.table = target.table.id,
            .arrivals = {&arrival, 1},
            .replace = settings_.replaces,
            .may_reject_all = !settings_.replaces};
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
