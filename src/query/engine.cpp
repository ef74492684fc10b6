#include "query/engine.h"

#include <fmt/format.h>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/workers.h"
#include "query/limits.h"
#include "storage/files.h"

namespace headgate {
namespace {

constexpr std::size_t idle_engines_max = 12;
constexpr auto turn_wait = std::chrono::seconds(5);

SqlLimits limits;

class Pool {
 public:
  Status take_turn(const std::string& app) {
    std::unique_lock lock(mutex_);
    const auto has_turn = [&] {
      return apps_.size() < limits.sessions && apps_.count(app) < (limits.sessions + 1) / 2;
    };
    if (!turn_ended_.wait_for(lock, turn_wait, has_turn)) {
      return fail(Errc::unavailable, "too many queries are running. Try again shortly.");
    }
    apps_.insert(app);
    return {};
  }

  void end_turn(const std::string& app) {
    const std::scoped_lock lock(mutex_);
    apps_.erase(apps_.find(app));
    turn_ended_.notify_all();
  }

  std::unique_ptr<Engine> take(const std::string& owner) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(idle_, owner, &Engine::owner);
    if (found == idle_.end()) return nullptr;
    std::unique_ptr<Engine> engine = std::move(*found);
    idle_.erase(found);
    return engine;
  }

  void keep(std::unique_ptr<Engine> engine) {
    std::unique_ptr<Engine> oldest;
    const std::scoped_lock lock(mutex_);
    idle_.push_front(std::move(engine));
    if (idle_.size() <= idle_engines_max) return;
    oldest = std::move(idle_.back());
    idle_.pop_back();
  }

 private:
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  std::multiset<std::string> apps_;
  std::deque<std::unique_ptr<Engine>> idle_;
};

/// Never destroyed: at exit, DuckDB's own globals may have gone first.
Pool& pool() {
  static Pool& pool = *new Pool;
  return pool;
}

std::string owner_of(const Home& home, const SessionOptions& options) {
  std::string owner = fmt::format("{}\n{}\n{}\n{}", std::to_underlying(options.confinement),
                                  options.caller.app, options.dialect, home.folder());
  for (const Grant& grant : options.caller.grants) {
    owner += fmt::format("\n{} {}", name_of(grant.right), grant.tables.text());
  }
  return owner;
}

Result<std::unique_ptr<Engine>> find_or_make(const Home& home, const SessionOptions& options) {
  const bool is_confined = options.confinement != Confinement::none;
  std::string owner = owner_of(home, options);
  if (auto warm = is_confined ? pool().take(owner) : nullptr) return warm;

  auto engine = std::make_unique<Engine>(home);
  engine->owner = std::move(owner);
  engine->db = HG_TRY(DuckDb::open({.is_confined = is_confined,
                                    .is_roomy = options.confinement == Confinement::background,
                                    .folder = join_path(engine->folder.path(), tables_folder),
                                    .threads = core_count()}));
  engine->relations = std::make_unique<Relations>(*engine->db, engine->folder, options.caller);
  HG_TRY(engine->relations->define_schema({}));
  HG_TRY(engine->db->execute("USE local.public; DETACH memory"));
  engine->place = R"("local"."public")";
  return engine;
}

}  // namespace

void set_sql_limits(const SqlLimits& new_limits) {
  limits = new_limits;
}

const SqlLimits& sql_limits() {
  return limits;
}

Result<EngineLoan> borrow_engine(const Home& home, const SessionOptions& options) {
  const bool takes_turn = options.confinement == Confinement::sandbox;
  if (takes_turn) HG_TRY(pool().take_turn(options.caller.app));
  const auto give_back = [takes_turn, app = options.caller.app](Engine* lent) {
    std::unique_ptr<Engine> engine(lent);
    if (engine && engine->is_reusable) pool().keep(std::move(engine));
    engine.reset();
    if (takes_turn) pool().end_turn(app);
  };
  Result<std::unique_ptr<Engine>> engine = find_or_make(home, options);
  if (!engine) {
    give_back(nullptr);
    return std::unexpected(std::move(engine).error());
  }
  (*engine)->is_reusable = false;
  return EngineLoan(engine->release(), give_back);
}

}  // namespace headgate
