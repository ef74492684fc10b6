#include "base/workers.h"
#include "query/result_writer.h"
#include "server/routes.h"
#include "snowflake_sql/script.h"

namespace headgate {
namespace {

constexpr std::string_view arrow_type = "application/vnd.apache.arrow.stream";

struct ResultFormat {
  std::string_view type;
  std::unique_ptr<ResultWriter> (*writer)(TextSink sink);
};

/// The first that the client names.
Result<ResultFormat> format_for(std::string_view accepted) {
  const std::size_t arrow = accepted.find("arrow");
  const std::size_t csv = accepted.find("csv");
  const std::size_t json = accepted.find("json");
  if (arrow < std::min(csv, json)) return ResultFormat{arrow_type, HG_TRY(arrow_writer_maker())};
  if (csv < json) return ResultFormat{csv_type, spreadsheet_csv_writer};
  return ResultFormat{json_lines_type, json_lines_writer};
}

Result<Reply> run_query(Request& request, const std::stop_token& stop) {
  const Settings body = HG_TRY(request.json_body());
  std::string script = HG_TRY(body.required_text("sql"));
  ScriptOptions options{.caller = request.caller(),
                        .as_of = HG_TRY(body.integer("as_of", 1)),
                        .workers = core_count(),
                        .stop = stop};
  options.is_cancelled = [&request] { return request.is_abandoned(); };
  HG_TRY(body.finish());
  request.set_subject(without_credentials(script));

  const ResultFormat format = HG_TRY(format_for(request.header("accept")));
  return Reply{
      .type = std::string(format.type),
      .stream = [&request, script = std::move(script), options, format](const ByteSink& sink) {
        const Status ran = request.home().and_then([&](const HomePool::Loan& home) {
          return run_script(*home, script, options, *format.writer(sink));
        });
        // Sending it again would not help, whether it names a table, a file or takes too long.
        const Errc code = ran ? Errc::io : ran.error().code;
        const bool is_own_fault = code == Errc::refused || code == Errc::not_found ||
                                  (code == Errc::cancelled && !request.is_abandoned());
        return is_own_fault ? fail(Errc::usage, ran.error().message) : ran;
      }};
}

}  // namespace

std::vector<Route> sql_routes(const std::stop_token& stop) {
  return {{.method = "POST",
           .path = "/v1/sql",
           .summary = "Run SQL on the tables that the caller may read",
           .audit = "sql",
           .headers = {{"Accept", "string",
                        "text/csv or application/vnd.apache.arrow.stream, in place of JSON Lines"}},
           .takes = {json_type, "Query"},
           .gives = {json_lines_type},
           .answer = [stop](Request& request) { return run_query(request, stop); }}};
}

}  // namespace headgate
