#include "snowflake_sql/rewrite/record_scope.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/whole_number.h"
#include "load/mapping/mapping.h"
#include "query/sql_text.h"
#include "value/text.h"

namespace headgate::snowflake {
namespace {

class RecordScope final : public Scope {
 public:
  RecordScope(Picking& picking, RecordExpression& expression)
      : picking_(picking), expression_(expression) {}

  Result<std::optional<Value>> resolve(std::span<const std::string> names,
                                       std::span<const PathStep> path) override {
    const std::string name = upper_case(names.back());
    if (const auto pick = pick_named(names.back(), path, picking_.format)) {
      const std::size_t place = picking_.add(*pick);
      expression_.picks.insert(place);
      return picked_value(picking_, place, path);
    }
    if (name == file_name_column) return at_path({sql_name(name), Value::Type::text}, path);
    if (name == file_time_column) return Value{sql_name(name)};
    if (name == "METADATA$START_SCAN_TIME") return Value{"now()"};
    if (name == row_number_column) {
      reads_row_number = true;
      return Value{sql_name(name), Value::Type::number};
    }
    if (name.starts_with("METADATA$")) return unsupported(printable(name));
    if (name.starts_with('$')) {
      return invalid(fmt::format("there is no {}: a record of {} is $1.", printable(name),
                                 type_name_of(picking_.format)));
    }
    return std::nullopt;
  }

  bool is_json_column(Tokens column) override {
    const auto pick = pick_named(column.back().folded(), {}, picking_.format);
    return pick && pick->kind == Pick::Kind::path;
  }

  Result<std::string> subquery(Tokens /*query*/) override {
    return unsupported("a subquery in an expression over a file's records");
  }

  bool reads_row_number = false;

 private:
  Picking& picking_;
  RecordExpression& expression_;
};

}  // namespace

std::optional<Pick> pick_named(std::string_view name, std::span<const PathStep> path,
                               const StatedFormat& format) {
  const bool is_csv = format.type == StatedFormat::Type::csv;
  if (name == "value" || (name == "$1" && !is_csv)) return Pick{.path = {path.begin(), path.end()}};
  if (!is_csv || !name.starts_with('$')) return std::nullopt;
  const std::uint16_t number = parse_whole<std::uint16_t>(name.substr(1)).value_or(0);
  if (number == 0) return std::nullopt;
  return Pick{.kind = Pick::Kind::cell, .path = {std::size_t{number} - 1}};
}

Value picked_value(const Picking& picking, std::size_t place, std::span<const PathStep> path,
                   std::string_view qualifier) {
  std::string sql = std::string(qualifier) + sql_name(pick_column(place));
  if (picking.picks[place].kind == Pick::Kind::path) return {std::move(sql), Value::Type::picked};
  return at_path({std::move(sql), Value::Type::text}, path);
}

Result<RecordExpression> RecordExpression::rewrite(Tokens tokens, Picking& picking) {
  RecordExpression expression{.is_volatile = snowflake::is_volatile(tokens)};
  RecordScope scope(picking, expression);
  Reading reading{.is_snowflake = true};
  expression.value = HG_TRY(rewrite_operand(tokens, scope, reading));
  expression.is_per_file =
      expression.picks.empty() && !scope.reads_row_number && !expression.is_volatile;
  return expression;
}

Result<FileValues> FileValues::prepare(std::vector<Expression> expressions) {
  FileValues values;
  values.expressions_ = std::move(expressions);
  if (values.expressions_.empty()) return values;
  std::vector<std::string> items;
  items.reserve(values.expressions_.size());
  for (const Expression& expression : values.expressions_)
    items.push_back(guarded_sql(expression.sql));
  values.query_ = HG_TRY(
      BatchQuery::prepare(fmt::format("SELECT {} FROM input", fmt::join(items, ", ")),
                          {{.name = std::string(file_name_column)},
                           {.name = std::string(file_time_column), .type = ColumnType::instant}},
                          std::vector<SqlColumn>(items.size())));
  return values;
}

Result<std::vector<FileValues::Row>> FileValues::of(const StagedFiles& stage,
                                                    std::span<const LocatedFile> files) const {
  std::vector<Row> rows(files.size());
  if (!query_ || files.empty()) return rows;
  Batch input(std::array{ColumnType::text, ColumnType::instant});
  for (const LocatedFile& file : files) {
    input.columns[0].texts.push_back(input.arena.copy(escape_invalid_utf8(stage.name_of(file))));
    input.columns[1].integers.push_back(file.modified);
  }
  for (ColumnValues& column : input.columns) column.present.assign(files.size(), 1);
  Batch output;
  HG_TRY(query_->run(input, output));
  for (std::size_t file = 0; file < files.size(); ++file) {
    for (std::size_t column = 0; column < expressions_.size() && rows[file]; ++column) {
      const std::string_view text = output.columns[column].texts[file];
      rows[file]->push_back(text.empty() ? std::nullopt
                                         : std::optional<std::string>(text.substr(1)));
      if (output.columns[column].present[file] != 0) continue;
      rows[file] =
          invalid(fmt::format("`{}` fails for a file of this name. Move the file, or leave it "
                              "out with a PATTERN.",
                              printable(expressions_[column].written, 200)));
    }
  }
  return rows;
}

}  // namespace headgate::snowflake
