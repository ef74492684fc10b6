#include "server/cqube_ingestion.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/running_hash.h"
#include "cqube/arrivals.h"
#include "server/multipart.h"
#include "server/receiving.h"
#include "service/uploads.h"
#include "storage/memory_input.h"
#include "value/text.h"

namespace headgate::cqube {
namespace {

constexpr std::size_t rows_body_bytes_max = 128 << 20;
constexpr std::size_t field_bytes_max = 255;

struct CsvForm {
  std::map<std::string, std::string> fields;
  std::string file_name;
  std::string file_type;
  std::shared_ptr<Spool> spool;
  RunningHash hash;

  Result<ByteSink> take(Request& request, const FormPart& part) {
    if (part.name == "file" && !part.file_name.empty()) {
      if (spool) return refusal("Unexpected field");
      file_name =
          printable(part.file_name.substr(part.file_name.find_last_of("/\\") + 1), field_bytes_max);
      file_type = fold_case(printable(part.type));
      spool = HG_TRY(Spool::create(*HG_TRY(request.home())));
      spool->write_back();
      return [this](std::string_view bytes) {
        hash.append(bytes);
        return spool->append(bytes);
      };
    }
    if (part.name != "ingestion_type" && part.name != "ingestion_name") return ByteSink();
    return [text = &(fields[part.name] = "")](std::string_view bytes) -> Status {
      if (text->append(bytes).size() <= field_bytes_max) return {};
      return refusal("Field value too long");
    };
  }
};

Reply bad_file(std::string_view message) {
  return Reply::json(
      Json::object({{"statusCode", 400}, {"message", message}, {"error", "Bad Request"}}), 400);
}

Result<const JsonNode*> find_rows(IngestionType type, const Shape& body) {
  const JsonNode* rows = body.find(name_of(type));
  const bool is_dataset = type == IngestionType::dataset;
  if (is_dataset && rows == nullptr) return refusal("dataset object is required");
  if (is_dataset) rows = find_member(rows, "items");
  if (rows != nullptr && rows->kind == JsonKind::array && rows->child_count > 0) return rows;
  return refusal((is_dataset ? "Items" : title_of(type)) +
                 " array is required and cannot be empty");
}

/// An array with an item on each line, so that a reject's line is its row's number.
std::string numbered(const JsonNode& rows) {
  std::string text;
  text.reserve(rows.size + rows.child_count);
  for (const JsonNode& row : rows.items()) {
    text += text.empty() ? "[" : ",\n";
    const auto begin = std::ssize(text);
    text += row.raw();
    // JSON has line ends only between tokens.
    std::replace_if(
        text.begin() + begin, text.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
  }
  return text + ']';
}

Result<Delivery> read_delivery(Request& request, IngestionType type) {
  HG_TRY(request.will_store());
  JsonDocument document;
  const Shape body = HG_TRY(read_json(request, document, rows_body_bytes_max));
  const auto name = body.text(name_of(type) + "_name");
  if (!name) return refusal(title_of(type) + " name is missing");
  const Target target{type, *name};
  HG_TRY(request.caller().require(Right::write, target.table()));
  const auto spec = HG_TRY(target.find(HG_TRY(request.home())->catalog()));
  if (!spec) return refusal(target.not_found_message());
  const auto text = std::make_shared<const std::string>(numbered(*HG_TRY(find_rows(type, body))));
  return Delivery{.table = spec->table.id,
                  .arrival = {.source = std::string(records_source),
                              .name = "records",
                              .open = [text] { return memory_input(text); },
                              .format = FileFormat::json,
                              .sender = request.caller().app},
                  .bytes = text->size()};
}

}  // namespace

Result<Reply> post_csv(HomePool& homes, Intake& intake, Request& request) {
  const Caller& caller = request.caller();
  // The form may name its table only after the file.
  if (!caller.is_admin() && !std::ranges::contains(caller.grants, Right::write, &Grant::right)) {
    return fail(Errc::forbidden, "this needs the grant `write` on the spec's table.");
  }
  HG_TRY(request.will_store());
  CsvForm form;
  if (fold_case(printable(request.header("content-type"))).starts_with("multipart/")) {
    HG_TRY(read_form(request, file_bytes_max,
                     [&](const FormPart& part) { return form.take(request, part); }));
  }
  if (!form.spool) return bad_file("File is required");
  if (!form.file_type.contains("text/csv")) {
    return bad_file("Validation failed (expected type is text/csv)");
  }
  JsonDocument document;
  const Target target =
      HG_TRY(read_target(HG_TRY(shape_of({form.fields.begin(), form.fields.end()}, document))));
  HG_TRY(caller.require(Right::write, target.table()));

  if (const auto spec = HG_TRY(target.find(HG_TRY(request.home())->catalog()))) {
    HG_TRY(intake.check_room(spec->table.id));
    Upload upload{
        .table = spec->table.id, .name = form.file_name, .sender = caller.app, .is_cqube = true};
    if (spec->table.contract->primary_key.empty()) upload.known_by = form.hash.digest();
    HG_TRY(queue_upload(homes, intake, upload, form.spool));
  } else {
    HG_TRY(track_stray_upload(*HG_TRY(request.home()), target, form.file_name));
  }
  return Reply::json(Json::object({{"message", "File is being processed"}}));
}

Result<Reply> post_rows(Intake& intake, IngestionType type, Request& request) {
  Delivery delivery = HG_TRY(read_delivery(request, type));
  HG_TRY(use_idempotency_key(request, delivery));
  prepare_arrival(delivery.arrival);
  const std::string key = delivery.arrival.path;
  LoadRecord load = HG_TRY(intake.deliver(std::move(delivery)));
  if (load.status == LoadStatus::duplicate) {
    const FileIdentity file{.table = load.table, .source = records_source, .path = key};
    load = HG_TRY(last_landed(HG_TRY(request.home())->catalog(), file)).value_or(load);
  }
  if (load.read == 0) return refusal(load.message);
  return Reply::json(Json::object({{"message", title_of(type) + " added successfully"},
                                   {"invalid_record_count", load.rejected},
                                   {"valid_record_count", load.read - load.rejected}}));
}

Result<Shape> read_json(Request& request, JsonDocument& document, std::size_t bytes_max) {
  const std::string text = HG_TRY(request.text_body(bytes_max));
  HG_TRY(document.parse(text.empty() ? std::string_view("{}") : text));
  return Shape::of(document.root());
}

Result<Shape> shape_of(const Json::Members& fields, JsonDocument& document) {
  HG_TRY(document.parse(Json::object(fields).text()));
  return Shape::of(document.root());
}

Result<Target> read_target(const Shape& fields) {
  return Target{HG_TRY(read_ingestion_type(fields)), HG_TRY(fields.text("ingestion_name"))};
}

}  // namespace headgate::cqube
