import { tablePath, withQuery } from "../../api/client";
import { liveMillis, useObject } from "../../api/hooks";
import type { HomeStatus, Table } from "../../api/types";
import { Jobs } from "../../parts/Jobs";
import { Ledger } from "../../parts/Ledger";
import { Rejects } from "../../parts/Rejects";
import { links } from "../../route";
import { duration, grouped, sentence, size } from "../../text/format";
import { Figures, PageHead } from "../../ui/layout";
import { Ago, Badge, Loaded, Notice, toneOf } from "../../ui/states";
import { Access } from "./Access";
import { Columns, Ddl, SampleRows } from "./Columns";
import { Versions } from "./Versions";
import { Volume } from "./Volume";

const tabs = [
  { path: "", label: "Activity" },
  { path: "rejects", label: "Rejects", showsRows: true },
  { path: "columns", label: "Columns" },
  { path: "rows", label: "Sample rows", showsRows: true },
  { path: "contract", label: "Contract" },
  { path: "ddl", label: "DDL" },
  { path: "access", label: "Access" },
];

function TableView({ table, tab }: { table: Table; tab: string }) {
  const home = useObject<HomeStatus>(
    withQuery("v1/status", { table: table.table }),
    liveMillis,
  ).data;
  const status = home?.tables[0];
  const mayRead = table.rights.includes("read");
  const offered = tabs.filter(({ showsRows }) => mayRead || !showsRows);
  const shown = offered.some(({ path }) => path === tab) ? tab : "";
  return (
    <>
      <PageHead
        title={table.table}
        badge={status && <Badge status={status.status} />}
        actions={
          <>
            {mayRead && (
              <a className="button" href={links.sql(table.table)}>
                Query
              </a>
            )}
            {table.kind === "table" && table.rights.includes("write") && (
              <a className="button primary" href={links.upload(table.table)}>
                Upload
              </a>
            )}
          </>
        }
      >
        Contract version {table.version}
        {!!status?.every_seconds && ` · data is due every ${duration(status.every_seconds)}`}
      </PageHead>
      {status?.troubles.map(({ kind, message, load }) => (
        <Notice key={kind} tone={toneOf(kind)}>
          <span>{sentence(message)}</span>
          {load && (
            <a className="button small" href={links.load(load)}>
              Review
            </a>
          )}
        </Notice>
      ))}
      <Figures
        items={{
          Rows: grouped(table.rows),
          "Last load": status ? <Ago time={status.last_load} /> : "…",
          "Open rejects": grouped(table.rejects),
          Stored: size(table.bytes),
        }}
      />
      <nav className="tabs" aria-label="Table">
        {offered.map(({ path, label }) => (
          <a
            key={path}
            href={links.table(table.table, path)}
            aria-current={path === shown && "page"}
          >
            {label}
          </a>
        ))}
      </nav>
      {shown === "" && (
        <>
          {status && <Volume status={status} time={home.time} mayRead={mayRead} />}
          <Ledger table={table} />
          {home && <Jobs jobs={home.jobs} />}
        </>
      )}
      {shown === "rejects" && <Rejects table={table} />}
      {shown === "columns" && <Columns table={table} />}
      {shown === "rows" && <SampleRows table={table.table} />}
      {shown === "contract" && <Versions table={table} />}
      {shown === "ddl" && <Ddl table={table.table} />}
      {shown === "access" && <Access table={table} />}
    </>
  );
}

export function TablePage({ name, tab }: { name: string; tab: string }) {
  const table = useObject<Table>(tablePath(name), liveMillis);
  return (
    <>
      {!table.data && <PageHead title={name} />}
      <Loaded from={table}>{(found) => <TableView table={found} tab={tab} />}</Loaded>
    </>
  );
}
