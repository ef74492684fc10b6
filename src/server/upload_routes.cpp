#include <fmt/format.h>

#include "catalog/granted.h"
#include "catalog/ledger_rolls.h"
#include "server/receiving.h"
#include "server/replies.h"
#include "server/routes.h"
#include "service/reports.h"
#include "service/uploads.h"
#include "storage/memory_input.h"

namespace headgate {
namespace {

/// More records than this go through a file.
constexpr std::size_t records_in_memory_bytes_max = 1 << 20;
constexpr std::size_t idempotency_key_bytes_max = 255;

Result<Reply> receive_upload(HomePool& homes, Intake& intake, Request& request, Upload upload) {
  const bool waits = HG_TRY(request.query_flag("wait"));
  if (HG_TRY(request.query_flag("by_arrival"))) upload.time = HG_TRY(request.home())->clock().now();
  HG_TRY(intake.check_room(upload.table));
  const auto spool = HG_TRY(spool_body(request, !waits));
  if (waits) {
    const LoadRecord load = HG_TRY(load_upload(homes, intake, upload, spool));
    return load_reply(request, load, load_fields(load));
  }
  const LoadRecord entry = HG_TRY(queue_upload(homes, intake, upload, spool));
  Reply reply = Reply::json(to_json(load_fields(entry)), 202);
  reply.headers.emplace_back("Location", fmt::format("/v1/loads/{}", entry.id));
  return reply;
}

Result<Reply> put_folder_file(HomePool& homes, Intake& intake, Request& request) {
  const Upload upload =
      HG_TRY(Upload::to_folder(*HG_TRY(request.home()), request.caller(),
                               request.parameter("folder_id"), request.parameter("name")));
  return receive_upload(homes, intake, request, upload);
}

Result<Reply> put_table_file(HomePool& homes, Intake& intake, Request& request) {
  const TableName table = HG_TRY(TableName::parse(request.parameter("table")));
  const Upload upload = HG_TRY(Upload::to_table(*HG_TRY(request.home()), request.caller(), table,
                                                request.parameter("name")));
  return receive_upload(homes, intake, request, upload);
}

Status receive_records(Request& request, Delivery& delivery) {
  HG_TRY(request.will_store());
  if (const auto size = request.body_bytes(); size && *size <= records_in_memory_bytes_max) {
    const auto text = std::make_shared<const std::string>(HG_TRY(request.text_body()));
    delivery.bytes = text->size();
    delivery.arrival.open = [text] { return memory_input(text); };
    return {};
  }
  const auto spool = HG_TRY(spool_body(request, false));
  delivery.bytes = spool->bytes();
  delivery.arrival.open = [spool] { return spool->open(); };
  return spool->close();
}

Result<Reply> records_reply(Request& request, const Result<LoadRecord>& load) {
  if (load) return load_reply(request, *load, load_fields(*load));
  if (load.error().code == Errc::refused) return request.refuse(422, load.error().message);
  return std::unexpected(load.error());
}

Result<Reply> post_records(Intake& intake, Request& request) {
  const Caller& caller = request.caller();
  const TableName table = HG_TRY(TableName::parse(request.parameter("table")));
  Delivery delivery{
      .table = HG_TRY(get_table_id(HG_TRY(request.home())->catalog(), table, caller, Right::write)),
      .arrival = {.source = std::string(request_source), .name = "records"}};
  Arrival& arrival = delivery.arrival;
  HG_TRY(use_idempotency_key(request, delivery));
  const bool is_csv = request.header("content-type").starts_with("text/csv");
  arrival.format = is_csv ? FileFormat::csv : FileFormat::json;
  arrival.sender = caller.app;
  HG_TRY(receive_records(request, delivery));

  return Reply{.later = [&intake, &request, delivery = std::move(delivery)](Replier reply) mutable {
    intake.submit(std::move(delivery), [&request, reply = std::move(reply)](
                                           const Home*, const Result<LoadRecord>& load) mutable {
      reply(records_reply(request, load));
    });
  }};
}

}  // namespace

Status use_idempotency_key(const Request& request, Delivery& delivery) {
  const std::string_view key = request.header("idempotency-key");
  if (key.size() > idempotency_key_bytes_max) {
    return fail(Errc::usage,
                fmt::format("an Idempotency-Key is at most {} bytes.", idempotency_key_bytes_max));
  }
  delivery.has_key = !key.empty();
  if (delivery.has_key) delivery.arrival.path = fmt::format("{} {}", request.caller().app, key);
  return {};
}

std::vector<Route> upload_routes(HomePool& homes, Intake& intake) {
  constexpr QueryParameter wait{"wait", "boolean",
                                "Reply 200 with the finished load, not 202 once it is durable"};
  constexpr QueryParameter by_arrival{"by_arrival", "boolean",
                                      "Order its rows by when it came, not by its name's stamp"};
  constexpr Content load{json_type, "Load"};
  return {
      {.method = "POST",
       .path = "/v1/tables/{table}/records",
       .summary = "Send records, and get their load once it is committed",
       .headers = {{"Idempotency-Key", "string", "For 7 days, a repeat is a duplicate"}},
       .takes = {json_lines_type},
       .gives = load,
       .answer = std::bind_front(post_records, std::ref(intake))},
      {.method = "PUT",
       .path = "/v1/folders/{folder_id}/files/{name...}",
       .summary = "Upload a file to a drop folder",
       .query = {wait, by_arrival},
       .takes = {bytes_type},
       .gives = load,
       .statuses = {200, 202},
       .answer = std::bind_front(put_folder_file, std::ref(homes), std::ref(intake))},
      {.method = "PUT",
       .path = "/v1/tables/{table}/files/{name...}",
       .summary = "Upload a file to a table, through its drop folder if it has one",
       .query = {wait, by_arrival},
       .takes = {bytes_type},
       .gives = load,
       .statuses = {200, 202},
       .answer = std::bind_front(put_table_file, std::ref(homes), std::ref(intake))},
  };
}

}  // namespace headgate
