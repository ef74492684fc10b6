#include "server/replies.h"
#include "server/routes.h"
#include "service/status.h"
#include "value/times.h"

namespace headgate {
namespace {

Result<Reply> show_health(Request& /*request*/) {
  return Reply::json(Json::object({{"status", "ok"}}));
}

Result<Reply> show_metrics(Request& request) {
  return Reply{.type = "text/plain; version=0.0.4; charset=utf-8",
               .body = to_metrics(HG_TRY(read_status(*HG_TRY(request.home()), request.caller())))};
}

Result<Reply> show_status(Request& request) {
  HomeStatus status = HG_TRY(read_status(*HG_TRY(request.home()), request.caller()));
  if (const auto given = request.query("table")) {
    const TableName name = HG_TRY(TableName::parse(*given));
    std::erase_if(status.tables, [&](const TableStatus& table) { return table.name != name; });
    std::erase_if(status.jobs, [&](const JobStatus& job) { return job.table != name; });
  }
  return Reply::json(Json::object({{"time", format_instant(status.time)},
                                   {"tables", each_as_json(status.tables)},
                                   {"jobs", each_as_json(status.jobs)}}));
}

}  // namespace

std::vector<Route> status_routes() {
  return {
      {.method = "GET",
       .path = "/health",
       .summary = "Say that the server is alive",
       .access = Access::open,
       .answer = show_health},
      {.method = "GET",
       .path = "/metrics",
       .summary = "The same as /v1/status, for Prometheus",
       .gives = {"text/plain"},
       .answer = show_metrics},
      {.method = "GET",
       .path = "/v1/status",
       .summary = "How the tables and jobs fare, trouble first",
       .query = {{"table", "string", "Only this table, and the jobs that fill it"}},
       .answer = show_status},
  };
}

}  // namespace headgate
