#include <fmt/format.h>

#include <algorithm>

#include "base/workers.h"
#include "follow/seed/seeding.h"
#include "follow/seed/transaction.h"
#include "net/backoff.h"
#include "server/replies.h"
#include "server/routes.h"
#include "service/reports.h"
#include "work/runner.h"

namespace headgate {
namespace {

constexpr Micros watch_interval = micros_in_second / 50;
constexpr QueryParameter wait_parameter{"wait", "boolean", "Reply once the run has finished"};

Result<Dataset> dataset_in_path(const Request& request) {
  return Dataset::get(HG_TRY(request.home())->catalog(), request.parameter("name"),
                      request.caller());
}

Result<SeedRun> watch(const Request& request, const Dataset& dataset, const std::string& id) {
  const bool waits = HG_TRY(request.query_flag("wait"));
  while (true) {
    SeedRun run = HG_TRY(SeedRun::get(HG_TRY(request.home())->catalog(), dataset, id));
    if (!waits || !run.finished.empty() || request.is_abandoned()) return run;
    pause_for(watch_interval, {});
  }
}

Result<Reply> list_jobs(Request& request) {
  std::vector<Json> lines;
  for (const Dataset& dataset : HG_TRY(Dataset::list(HG_TRY(request.home())->catalog()))) {
    if (!dataset.is_run_by(request.caller())) continue;
    lines.push_back(Json::object(
        {{"name", dataset.job}, {"dataset", dataset.database}, {"onDeploy", dataset.on_deploy}}));
  }
  return lines_reply(lines);
}

Result<Reply> start_run(Request& request) {
  const Dataset dataset = HG_TRY(dataset_in_path(request));
  const bool waits = HG_TRY(request.query_flag("wait"));
  const Settings body = HG_TRY(request.json_body());
  SeedRequest wanted = HG_TRY(SeedRequest::read(body));
  HG_TRY(body.finish());
  wanted.trigger = "request";
  wanted.sender = request.caller().app;
  const std::int64_t id =
      HG_TRY(start_seeding(*HG_TRY(request.home()), dataset, std::move(wanted))).id;
  const SeedRun run = HG_TRY(watch(request, dataset, std::to_string(id)));
  const bool has_waited = waits && !run.finished.empty();
  Reply reply = Reply::json(run.to_json(), has_waited ? 200 : 202);
  reply.headers.emplace_back("Location", fmt::format("/v1/jobs/{}/runs/{}", dataset.database, id));
  return reply;
}

Result<Reply> list_runs(Request& request) {
  const Dataset dataset = HG_TRY(dataset_in_path(request));
  std::vector<Json> lines;
  for (const SeedRun& run : HG_TRY(SeedRun::list(HG_TRY(request.home())->catalog(), dataset))) {
    lines.push_back(run.to_json());
  }
  return lines_reply(lines);
}

Result<Reply> show_run(Request& request) {
  const Dataset dataset = HG_TRY(dataset_in_path(request));
  return Reply::json(HG_TRY(watch(request, dataset, request.parameter("run"))).to_json());
}

Result<Reply> commit_actions(Request& request) {
  const std::string body = HG_TRY(request.text_body());
  const std::vector<LoadOutcome> outcomes = HG_TRY(
      run_transaction(*HG_TRY(request.home()), body, request.caller(), {.workers = core_count()}));
  announce_commit();
  const bool has_failed = std::ranges::any_of(outcomes, [](const LoadOutcome& outcome) {
    return outcome.record.status == LoadStatus::failed;
  });
  Json::Members reply{{"status", has_failed ? "failed" : "committed"},
                      {"loads", each_as_json(outcomes, outcome_fields)}};
  if (has_failed)
    reply.emplace_back("error", "an action failed, so none has landed. `loads` says why.");
  return Reply::json(Json::object(reply), has_failed ? 400 : 200);
}

}  // namespace

std::vector<Route> seed_routes() {
  return {
      {.method = "GET",
       .path = "/v1/jobs",
       .summary = "List the seed jobs",
       .gives = {json_lines_type},
       .answer = list_jobs},
      {.method = "POST",
       .path = "/v1/jobs/{name}/runs",
       .summary = "Start to seed a dataset",
       .audit = "seed",
       .query = {wait_parameter},
       .takes = {json_type, R"({"type":"object","additionalProperties":false,"properties":{
         "ignoreState":{"type":"boolean"},"skipExpressions":{"type":"boolean"},
         "seedOnly":{"type":"array","items":{"type":"string"}}}})"},
       .statuses = {200, 202},
       .answer = start_run},
      {.method = "GET",
       .path = "/v1/jobs/{name}/runs",
       .summary = "List a seed job's runs, oldest first",
       .gives = {json_lines_type},
       .answer = list_runs},
      {.method = "GET",
       .path = "/v1/jobs/{name}/runs/{run}",
       .summary = "Show a run, and what it has made of each file",
       .query = {wait_parameter},
       .answer = show_run},
      {.method = "POST",
       .path = "/v1/transactions",
       .summary = "Seed tables from the files that one action or a list names, in one commit",
       .audit = "transaction",
       .takes = {json_type},
       .answer = commit_actions},
  };
}

}  // namespace headgate
