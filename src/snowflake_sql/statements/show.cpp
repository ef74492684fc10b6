#include <fmt/format.h>

#include <algorithm>

#include "base/secrets.h"
#include "catalog/snapshot.h"
#include "follow/view/view.h"
#include "snowflake_sql/copy/pipe.h"
#include "snowflake_sql/objects/external_table.h"
#include "snowflake_sql/objects/table.h"
#include "snowflake_sql/statements/runner.h"
#include "value/text.h"

namespace headgate::snowflake {
namespace {

using enum ColumnType;

/// What follows the kind in a SHOW.
struct Selection {
  std::optional<Pattern> like;
  /// Empty for any.
  std::string database;
  std::string schema;

  static Result<Selection> parse(Parser parser, const Runner& runner) {
    Selection selection{.database = runner.has_database() ? runner.current().database : ""};
    if (parser.accept("like")) {
      std::string expression = "^";
      for (const char letter : fold_case(HG_TRY(parser.string()))) {
        expression += letter == '%' ? ".*"
                      : letter == '_'
                          ? "."
                          : fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
      }
      const auto pattern = Pattern::compile(expression + '$');
      if (!pattern) return invalid("LIKE is too long.");
      selection.like = *pattern;
    }
    if (parser.accept({"in", "account"})) {
      selection.database.clear();
    } else if (parser.accept("in")) {
      NamedKind kind{.kind = ObjectKind::schema, .is_database = parser.accept("database")};
      const bool is_bare =
          !kind.is_database && !parser.accept("schema") && parser.rest().size() == 1;
      // Alone, a name is a database's if there is one.
      if (is_bare && HG_TRY(find_object(runner.home.catalog(), ObjectKind::schema,
                                        {parser.peek().folded(), "public", "_"}))) {
        kind.is_database = true;
      }
      const TableName place = parser.is_done()
                                  ? TableName{runner.current().database, runner.current().schema}
                                  : HG_TRY(kind.name(parser, runner.current()));
      selection.database = place.database;
      if (!kind.is_database) selection.schema = place.schema;
    }
    HG_TRY(parser.expect_end());
    return selection;
  }

  [[nodiscard]] bool has(const TableName& name, std::string_view own_name) const {
    return (database.empty() || database == name.database) &&
           (schema.empty() || schema == name.schema) && (!like || like->matches(own_name));
  }
};

/// Every listing of objects begins with these.
Listing listing_with(const std::vector<SqlColumn>& more) {
  std::vector<SqlColumn> columns{
      {"created_on", instant}, {"name"}, {"database_name"}, {"schema_name"}};
  columns.insert(columns.end(), more.begin(), more.end());
  return Listing(std::move(columns));
}

void add_object(Listing& listing, const StoredObject& object, const auto&... more) {
  const TableName& name = object.name;
  listing.add({object.created == 0 ? std::nullopt : std::optional(object.created),
               upper_case(name.table), upper_case(name.database), upper_case(name.schema),
               more...});
}

Result<Listing> list_pipes(const Runner& runner, const std::vector<StoredObject>& objects) {
  Catalog& catalog = runner.home.catalog();
  Listing listing = listing_with({{"definition"},
                                  {"owner"},
                                  {"notification_channel"},
                                  {"comment"},
                                  {"integration"},
                                  {"pattern"},
                                  {"error_integration"},
                                  {"owner_role_type"},
                                  {"invalid_reason"},
                                  {"kind"}});
  for (const StoredObject& object : objects) {
    const Pipe pipe = HG_TRY(Pipe::of(object));
    if (!runner.options.caller.sees(pipe.copy.table)) continue;
    const std::optional<std::string> none;
    add_object(listing, object, pipe.definition, object.creator,
               notification_channel(catalog, pipe), pipe.comment, none,
               pipe.copy.pattern ? std::optional(pipe.copy.pattern_text) : none, none, "ROLE", none,
               "STAGE");
  }
  return listing;
}

Result<Listing> list_stages(const std::vector<StoredObject>& objects) {
  Listing listing = listing_with({{"url"},
                                  {"has_credentials"},
                                  {"has_encryption_key"},
                                  {"owner"},
                                  {"comment"},
                                  {"region"},
                                  {"type"},
                                  {"cloud"},
                                  {"endpoint"}});
  for (const StoredObject& object : objects) {
    const Stage stage = HG_TRY(Stage::of(object));
    add_object(listing, object, stage.url, stage.aws.keys.id.empty() ? "N" : "Y", "N",
               object.creator, stage.comment, stage.aws.region, "EXTERNAL",
               stage.url.starts_with("s3:") ? "AWS" : "", redact(stage.aws.endpoint));
  }
  return listing;
}

Result<Listing> list_formats(const std::vector<StoredObject>& objects) {
  Listing listing = listing_with({{"type"}, {"owner"}, {"format_options"}});
  for (const StoredObject& object : objects) {
    add_object(listing, object, type_name_of(HG_TRY(parse_file_format(object.sql))), object.creator,
               object.sql);
  }
  return listing;
}

Result<Listing> list_external_tables(const Runner& runner,
                                     const std::vector<StoredObject>& objects) {
  Listing listing = listing_with({{"owner"},
                                  {"comment"},
                                  {"stage"},
                                  {"location"},
                                  {"file_format_name"},
                                  {"file_format_type"}});
  for (const StoredObject& object : objects) {
    if (!runner.options.caller.may(Right::read, object.name)) continue;
    const ExternalTable table = HG_TRY(ExternalTable::of(object));
    const auto format = table.format->resolve(runner.home.catalog());
    add_object(listing, object, object.creator, table.comment, '@' + shown(*table.location.name),
               table.location.text(), table.format->name.transform(shown),
               format ? type_name_of(*format) : "");
  }
  return listing;
}

Result<Listing> list_tables(const Runner& runner, const Selection& selection, bool only_views) {
  Catalog& catalog = runner.home.catalog();
  Listing listing = listing_with({{"kind"}, {"comment"}, {"rows", integer}, {"owner"}, {"text"}});
  const std::vector<View> views = HG_TRY(list_views(catalog));
  for (const Table& table : HG_TRY(list_tables(catalog))) {
    if (!selection.has(table.name, table.name.table) || !runner.options.caller.sees(table.name))
      continue;
    const auto found = std::ranges::find(views, table.name, &View::name);
    const View* const view = found == views.end() ? nullptr : &*found;
    if (only_views && view == nullptr) continue;
    const StoredObject object =
        HG_TRY(find_sql_table(catalog, table.name)).value_or(StoredObject{.name = table.name});
    add_object(listing, object, view != nullptr ? "MATERIALIZED VIEW" : "TABLE",
               table.contract->comment, HG_TRY(read_snapshot(catalog, table.id)).live_rows(),
               view != nullptr ? view->creator : object.creator,
               view != nullptr && runner.options.caller.is_admin() ? std::optional(view->sql)
                                                                   : std::nullopt);
  }
  return listing;
}

Result<Listing> list_schemas(const Runner& runner, Selection selection, bool are_databases) {
  Catalog& catalog = runner.home.catalog();
  std::map<std::pair<std::string, std::string>, std::optional<Micros>> places;
  if (are_databases) selection.database.clear();
  const auto add = [&](const TableName& name, Micros created) {
    if (!selection.has(name, are_databases ? name.database : name.schema)) return;
    auto& time = places[{name.database, are_databases ? "" : name.schema}];
    if (created != 0) time = std::min(created, time.value_or(created));
  };
  for (const NamedTable& table : HG_TRY(list_table_names(catalog))) {
    if (runner.options.caller.sees(table.name)) add(table.name, 0);
  }
  for (const StoredObject& object : HG_TRY(list_objects(catalog, ObjectKind::schema))) {
    if (runner.options.caller.is_admin()) add(object.name, object.created);
  }
  Listing listing({{"created_on", instant}, {"name"}, {"is_current"}, {"database_name"}});
  for (const auto& [place, created] : places) {
    const auto& [database, schema] = place;
    const bool is_current = database == runner.current().database &&
                            (are_databases || schema == runner.current().schema);
    listing.add({created, upper_case(are_databases ? database : schema), is_current ? "Y" : "N",
                 upper_case(database)});
  }
  return listing;
}

Result<Listing> list_kind(const Runner& runner, NamedKind kind, const Selection& selection) {
  if (kind.kind == ObjectKind::schema) return list_schemas(runner, selection, kind.is_database);
  if (kind.kind == ObjectKind::table) return list_tables(runner, selection, false);
  std::vector<StoredObject> objects = HG_TRY(list_objects(runner.home.catalog(), kind.kind));
  std::erase_if(objects, [&](const StoredObject& object) {
    return !selection.has(object.name, object.name.table);
  });
  if (kind.kind == ObjectKind::pipe) return list_pipes(runner, objects);
  if (kind.kind == ObjectKind::external_table) return list_external_tables(runner, objects);
  if (!runner.options.caller.is_admin()) objects.clear();
  return kind.kind == ObjectKind::stage ? list_stages(objects) : list_formats(objects);
}

Listing column_listing() {
  return Listing({{"name"},
                  {"type"},
                  {"kind"},
                  {"null?"},
                  {"default"},
                  {"primary key"},
                  {"expression"},
                  {"comment"}});
}

Listing describe_table(const Contract& contract) {
  Listing listing = column_listing();
  const std::vector<SqlColumn> columns = sql_columns(contract);
  for (std::size_t index = 0; index < contract.columns.size(); ++index) {
    const Column& column = contract.columns[index];
    listing.add({column.name, type_name_of(columns[index]), "COLUMN", column.required ? "N" : "Y",
                 column.default_json,
                 std::ranges::contains(contract.primary_key, index) ? "Y" : "N", column.expression,
                 column.comment});
  }
  return listing;
}

Listing describe_external_table(const ExternalTable& table) {
  Listing listing = column_listing();
  listing.add({"VALUE", "VARIANT", "COLUMN", "Y", {}, "N", "", ""});
  for (const VirtualColumn& column : table.columns) {
    listing.add({column.name,
                 type_name_of(column.type.column("")),
                 "VIRTUAL",
                 "Y",
                 {},
                 "N",
                 column.expression,
                 column.is_partition ? "Partition column" : ""});
  }
  return listing;
}

/// The options as they were written, but for the credentials.
Listing describe_options(const StoredObject& object) {
  Listing listing({{"property"}, {"property_value"}});
  const std::vector<Token> tokens = tokens_of(object.sql);
  for (Parser parser(tokens); !parser.is_done(); parser.accept(",")) {
    const std::string name = upper_case(parser.take(2).front().text);
    const Tokens value = Options::take_value(parser);
    listing.add({name, name == "CREDENTIALS"
                           ? "***"
                           : redact(value.size() == 1 ? value[0].value() : text_of(value))});
  }
  return listing;
}

}  // namespace

Result<bool> run_show(Runner& runner, Parser parser) {
  parser.accept("terse");
  if (parser.accept({"materialized", "views"})) {
    HG_TRY(HG_TRY(list_tables(runner, HG_TRY(Selection::parse(parser, runner)), true))
               .write(runner.writer));
    return true;
  }
  const auto kind = NamedKind::accept(parser, true);
  if (!kind || parser.peek().is("from")) return false;
  // DuckDB has these too, and keeps them in a home where no CREATE has been run.
  const bool is_shared =
      parser.is_done() && (kind->kind == ObjectKind::table || kind->kind == ObjectKind::schema);
  if (is_shared && !runner.rewriting.is_snowflake &&
      HG_TRY(list_objects(runner.home.catalog(), ObjectKind::schema)).empty()) {
    return false;
  }
  HG_TRY(HG_TRY(list_kind(runner, *kind, HG_TRY(Selection::parse(parser, runner))))
             .write(runner.writer));
  return true;
}

Result<bool> run_describe(Runner& runner, Parser parser) {
  Catalog& catalog = runner.home.catalog();
  const Caller& caller = runner.options.caller;
  std::optional<NamedKind> kind = NamedKind::accept(parser);
  if (!kind || kind->kind == ObjectKind::schema || !parser.peek().is_name()) return false;
  const auto name = kind->name(parser, runner.current());
  if (kind->kind == ObjectKind::table) {
    if (!name || !caller.may(Right::read, *name)) return false;
    const auto table = HG_TRY(find_table(catalog, *name));
    if (table && (runner.rewriting.is_snowflake || HG_TRY(find_sql_table(catalog, *name)))) {
      HG_TRY(parser.expect_end());
      HG_TRY(describe_table(*table->contract).write(runner.writer));
      return true;
    }
    if (!HG_TRY(find_object(catalog, ObjectKind::external_table, *name))) return false;
    kind->kind = ObjectKind::external_table;
  }
  HG_TRY(name);
  HG_TRY(parser.expect_end());
  if (kind->kind != ObjectKind::external_table) HG_TRY(caller.require_admin());
  if (!caller.may(Right::read, *name)) return no_such_object(kind->kind, *name);
  const StoredObject object = HG_TRY(get_object(catalog, kind->kind, *name));
  const Listing listing = kind->kind == ObjectKind::pipe ? HG_TRY(list_pipes(runner, {object}))
                          : kind->kind == ObjectKind::external_table
                              ? describe_external_table(HG_TRY(ExternalTable::of(object)))
                              : describe_options(object);
  HG_TRY(listing.write(runner.writer));
  return true;
}

}  // namespace headgate::snowflake
