import { useCallback, useState } from "react";
import { tablePath } from "../../api/client";
import { useObject, useResource } from "../../api/hooks";
import { runSql, sqlName } from "../../api/sql";
import type { Table } from "../../api/types";
import { ResultGrid } from "../../parts/ResultGrid";
import { memberOf, membersOf } from "../../text/json";
import { Choice, Code } from "../../ui/controls";
import { Card, Grid } from "../../ui/layout";
import { Loaded } from "../../ui/states";

/** Keywords that the page shows in another way, or that are no rules. */
const shownElsewhere = /^(\$.*|title|description|examples|type|precision|scale)$/;
const shownByType = /^"(date|date-time|decimal)"$/;

function Rules({ schema, but = [] }: { schema: string; but?: string[] }) {
  return membersOf(schema)
    .filter(({ name }) => name === "$ref" || (!shownElsewhere.test(name) && !but.includes(name)))
    .filter(({ name, value }) => name !== "format" || !shownByType.test(value))
    .map(({ name, value }) => (
      <span key={name} className="chip">
        {name}: {value}
      </span>
    ));
}

export function Columns({ table }: { table: Table }) {
  const contract = table.versions.at(-1)?.text ?? "";
  const schemas = new Map(
    membersOf(memberOf(contract, "properties") ?? "").map(({ name, value }) => [name, value]),
  );
  return (
    <Card
      title="Columns and rules"
      actions={<Rules schema={contract} but={["properties", "required", "definitions"]} />}
    >
      <Grid label="Columns" className="folds" head={["Column", "Type", "Rules"]}>
        {table.fields.map(({ name, type, description, required, key }) => (
          <tr key={name}>
            <td>
              <bdi className="name">{name}</bdi>
              <div className="under quiet">{description}</div>
            </td>
            <td className="fit">
              <code>{type}</code>
            </td>
            <td className="lead">
              <div className="row">
                {key && <span className="chip strong">key</span>}
                {required && <span className="chip strong">required</span>}
                <Rules schema={schemas.get(name) ?? ""} />
              </div>
            </td>
          </tr>
        ))}
      </Grid>
    </Card>
  );
}

export function SampleRows({ table }: { table: string }) {
  const rows = useResource(
    useCallback((signal) => runSql(`SELECT * FROM ${sqlName(table)} LIMIT 50`, signal), [table]),
  );
  return (
    <Card title="Sample rows">
      <Loaded from={rows}>{(result) => <ResultGrid label="Sample rows" result={result} />}</Loaded>
    </Card>
  );
}

export function Ddl({ table }: { table: string }) {
  const [dialect, setDialect] = useState("duckdb");
  const ddl = useObject<{ sql: string }>(`${tablePath(table)}/ddl?dialect=${dialect}`);
  return (
    <Card
      title="CREATE TABLE"
      actions={
        <Choice
          label="Dialect"
          options={["duckdb", "postgres", "snowflake", "clickhouse"]}
          value={dialect}
          onChange={setDialect}
        />
      }
    >
      <Loaded from={ddl}>
        {({ sql }) => (
          <div className="card-body">
            <Code label="statement" text={sql} />
          </div>
        )}
      </Loaded>
    </Card>
  );
}
