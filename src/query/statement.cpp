#include "query/statement.h"

#include <fmt/format.h>

#include "query/chunks.h"
#include "query/long_intervals.h"
#include "value/numbers.h"

namespace headgate {
namespace {

using OwnedFault = duck::Owned<duck::Fault, duck::destroy_error_data>;

/// As SQL reads a literal: exactly, unless it has an exponent or too many digits.
duck::State bind_number(duck::Prepared* prepared, duck::Index index, std::string_view text) {
  const std::optional<NumberText> number = NumberText::parse(text);
  if (!number) return 1;
  if (const auto integer = to_integer(*number); integer && number->fraction.empty()) {
    return duck::bind_int64(prepared, index, *integer);
  }
  const std::size_t scale = number->fraction.size();
  const std::size_t precision = number->whole.size() + scale;
  if (!number->has_exponent && precision <= decimal_precision_max) {
    const Int128 scaled =
        *to_decimal(*number, static_cast<int>(precision), static_cast<int>(scale));
    return duck::bind_decimal(
        prepared, index,
        {static_cast<std::uint8_t>(precision), static_cast<std::uint8_t>(scale),
         static_cast<std::uint64_t>(scaled), static_cast<std::int64_t>(scaled >> 64)});
  }
  const std::optional<double> nearest = parse_double(text);
  return nearest ? duck::bind_double(prepared, index, *nearest) : 1;
}

duck::State bind_cell(duck::Prepared* prepared, duck::Index index, const Cell& cell) {
  switch (cell.kind) {
    case Cell::Kind::null:
      return duck::bind_null(prepared, index);
    case Cell::Kind::boolean:
      return duck::bind_boolean(prepared, index, cell.text == "true");
    case Cell::Kind::number:
      return bind_number(prepared, index, cell.text);
    default:
      return duck::bind_varchar_length(prepared, index, cell.text.data(), cell.text.size());
  }
}

}  // namespace

DuckStatement::~DuckStatement() {
  duck::destroy_result(&outcome_);
}

std::vector<ResultColumn> DuckStatement::planned_columns() const {
  std::vector<ResultColumn> columns;
  for (duck::Index i = 0; i < duck::prepared_statement_column_count(prepared_.get()); ++i) {
    const duck::OwnedType type(duck::prepared_statement_column_logical_type(prepared_.get(), i));
    char* name = duck::prepared_statement_column_name(prepared_.get(), i);
    columns.push_back(result_column(name != nullptr ? name : "", type.get()));
    duck::free(name);
    if (columns.back().type == SqlType::unknown) return {};
  }
  return columns;
}

std::vector<ResultColumn> DuckStatement::parameters() const {
  std::vector<ResultColumn> parameters;
  for (duck::Index i = 1; i <= duck::nparams(prepared_.get()); ++i) {
    const duck::OwnedType type(duck::param_logical_type(prepared_.get(), i));
    parameters.push_back(result_column(fmt::format("${}", i), type.get()));
  }
  return parameters;
}

Status DuckStatement::bind(std::span<const Cell> values) {
  const duck::Index count = duck::nparams(prepared_.get());
  if (values.size() != count) {
    return fail(Errc::bad_input,
                fmt::format("the statement takes {} parameters, not {}.", count, values.size()));
  }
  for (duck::Index i = 1; i <= count; ++i) {
    if (bind_cell(prepared_.get(), i, values[i - 1]) == 0) continue;
    return fail(Errc::bad_input,
                fmt::format("parameter {} is neither UTF-8 text nor a number in range.", i));
  }
  return {};
}

void DuckStatement::bind_blob(std::string_view bytes) {
  duck::bind_blob(prepared_.get(), 1, bytes.empty() ? "" : bytes.data(), bytes.size());
}

Status DuckStatement::execute(duck::State (*how)(duck::Prepared*, duck::Outcome*)) {
  duck::destroy_result(&outcome_);
  has_ended_ = false;
  if (how(prepared_.get(), &outcome_) == 0) return {};
  return db_.failure(duck::result_error(&outcome_));
}

Status DuckStatement::run() {
  return execute(duck::execute_prepared);
}

Status DuckStatement::start() {
  return execute(duck::execute_prepared_streaming);
}

std::vector<ResultColumn> DuckStatement::columns() {
  std::vector<ResultColumn> columns;
  for (duck::Index i = 0; i < duck::column_count(&outcome_); ++i) {
    const duck::OwnedType type(duck::column_logical_type(&outcome_, i));
    columns.push_back(result_column(duck::column_name(&outcome_, i), type.get()));
  }
  return columns;
}

Status DuckStatement::schema(ArrowStyle style, ArrowSchema& schema) {
  std::vector<duck::OwnedType> owned;
  std::vector<duck::Type*> types;
  std::vector<const char*> names;
  for (duck::Index i = 0; i < duck::column_count(&outcome_); ++i) {
    types.push_back(owned.emplace_back(duck::column_logical_type(&outcome_, i)).get());
    names.push_back(duck::column_name(&outcome_, i));
  }
  const OwnedFault fault(duck::to_arrow_schema(db_.arrow_options(style == ArrowStyle::exact),
                                               types.data(), names.data(), types.size(), &schema));
  if (!fault) return {};
  return fail(Errc::usage,
              "a column's type, such as VARIANT, cannot be printed. Cast it to JSON or VARCHAR.");
}

Result<duck::OwnedChunk> DuckStatement::fetch() {
  if (has_ended_) return nullptr;
  duck::OwnedChunk chunk(duck::fetch_chunk(outcome_));
  if (chunk) return chunk;
  has_ended_ = true;
  if (const char* message = duck::result_error(&outcome_)) return db_.failure(message);
  return nullptr;
}

Result<bool> DuckStatement::fetch(ArrowStyle style, ArrowArray& batch) {
  const duck::OwnedChunk chunk = HG_TRY(fetch());
  if (!chunk) return false;
  HG_TRY(carry_long_intervals(chunk.get()));
  const OwnedFault fault(duck::data_chunk_to_arrow(db_.arrow_options(style == ArrowStyle::exact),
                                                   chunk.get(), &batch));
  if (fault) return db_.failure(duck::error_data_message(fault.get()));
  return true;
}

Status DuckStatement::fetch(std::span<const SqlColumn> columns, std::size_t rows_min,
                            Batch& batch) {
  batch.clear();
  batch.columns.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) batch.columns[i].type = columns[i].type;
  while (batch.size() < rows_min) {
    const duck::OwnedChunk chunk = HG_TRY(fetch());
    if (!chunk) break;
    HG_TRY(append_chunk(chunk.get(), columns, batch));
  }
  return {};
}

}  // namespace headgate
