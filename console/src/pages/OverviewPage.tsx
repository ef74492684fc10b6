import { use, useState } from "react";
import { liveMillis, useList, useObject } from "../api/hooks";
import { CallerContext } from "../api/session";
import type { HomeStatus, LedgerEntry, TableStatus } from "../api/types";
import { Jobs } from "../parts/Jobs";
import { LoadLink, refreshSource, summaryOf, TableLink } from "../parts/names";
import { links } from "../route";
import { counted, duration, grouped, percent, sentence, sum } from "../text/format";
import { Sparkline } from "../ui/charts";
import { Choice, Search } from "../ui/controls";
import { Card, Empty, Grid, PageHead } from "../ui/layout";
import { Ago, Badge, Loaded } from "../ui/states";
import { usePages } from "../ui/usePages";

const rejectShare = (table: TableStatus) =>
  sum(table.rejected_by_hour) / (sum(table.read_by_hour) || 1);

/** The server's own order has trouble first. */
const orders: Partial<Record<string, (a: TableStatus, b: TableStatus) => number>> = {
  "By name": (a, b) => a.table.localeCompare(b.table),
  "Stalest first": (a, b) => (a.last_load ?? "").localeCompare(b.last_load ?? ""),
  "Busiest first": (a, b) => sum(b.read_by_hour) - sum(a.read_by_hour),
  "Most rejected first": (a, b) => rejectShare(b) - rejectShare(a),
};

function Attention({ status }: { status: HomeStatus }) {
  const troubles = [
    ...status.tables.flatMap(({ table, troubles }) =>
      troubles.map(({ kind, message, load }) => ({
        key: `${table} ${kind}`,
        kind,
        message,
        subject: <TableLink table={table} />,
        href: load ? links.load(load) : kind === "rejects" && links.table(table, "rejects"),
      })),
    ),
    ...status.jobs
      .filter((job) => job.status === "failing")
      .map(({ kind, name, error }) => ({
        key: `${kind}/${name}`,
        kind: "failing",
        message: error ?? "",
        subject: (
          <span className="name">
            <span className="quiet">{kind}</span> {name}
          </span>
        ),
        href: undefined,
      })),
  ];
  const { shown, pager } = usePages(troubles, 5);
  return (
    <Card
      title="Needs attention"
      actions={<span className="quiet">{troubles.length > 0 && grouped(troubles.length)}</span>}
    >
      {troubles.length === 0 && (
        <Empty title="All is well">Nothing is late, held or failing.</Empty>
      )}
      <ul className="list">
        {shown.map(({ key, kind, message, subject, href }) => (
          <li key={key}>
            <Badge status={kind} />
            <div>
              {subject}
              <p className="under quiet brief" title={message}>
                {sentence(message)}
              </p>
            </div>
            {href && (
              <a className="button small" href={href}>
                Review
              </a>
            )}
          </li>
        ))}
      </ul>
      {pager}
    </Card>
  );
}

function LatestLoads() {
  const ledger = useList<LedgerEntry>("v1/loads?limit=50", liveMillis);
  return (
    <Card title="Latest files" actions={<a href="#/loads">All loads</a>}>
      <Loaded from={ledger}>
        {(loads) => {
          const files = loads.filter(({ source }) => source !== refreshSource);
          if (loads.length === 0)
            return (
              <Empty title="Nothing has arrived yet">
                <a href="#/upload">Upload a file</a>
              </Empty>
            );
          return (
            <ul className="list">
              {(files.length ? files : loads).slice(0, 6).map((load) => (
                <li key={load.load}>
                  <Badge status={load.status} />
                  <div>
                    <div className="clipped">
                      <LoadLink load={load} />
                    </div>
                    <p className="under quiet brief">{summaryOf(load)}</p>
                  </div>
                  <span className="under quiet">
                    <Ago time={load.arrived} />
                  </span>
                </li>
              ))}
            </ul>
          );
        }}
      </Loaded>
    </Card>
  );
}

function TableRows({ tables }: { tables: TableStatus[] }) {
  const { shown, pager } = usePages(tables, 50);
  if (tables.length === 0) return <Empty title="No table matches" />;
  return (
    <>
      <Grid
        label="Tables"
        className="middle folds"
        head={[
          "Status",
          "Table",
          "Last load",
          "Last 24 hours",
          ["Read", "number"],
          ["Rejected", "number"],
          ["Rows in all", "number wide-only"],
        ]}
      >
        {shown.map((table) => (
          <tr key={table.table}>
            <td className="fit">
              <Badge status={table.status} />
            </td>
            <td className="lead">
              <TableLink table={table.table} />
            </td>
            <td className="fit">
              <Ago time={table.last_load} />
              {table.every_seconds !== null && (
                <span className="quiet wide-only">
                  {" "}
                  · due every {duration(table.every_seconds)}
                </span>
              )}
            </td>
            <td className="fit">
              <Sparkline read={table.read_by_hour} rejected={table.rejected_by_hour} />
            </td>
            <td className="number wide-only">{grouped(sum(table.read_by_hour))}</td>
            <td className="number" data-unit="rejected">
              {percent(sum(table.rejected_by_hour), sum(table.read_by_hour))}
            </td>
            <td className="number wide-only">{grouped(table.rows)}</td>
          </tr>
        ))}
      </Grid>
      {pager}
    </>
  );
}

function Tables({ tables }: { tables: TableStatus[] }) {
  const [search, setSearch] = useState("");
  const [order, setOrder] = useState("");
  const found = tables.filter(({ table }) =>
    table.toLowerCase().includes(search.trim().toLowerCase()),
  );
  return (
    <Card
      title="Tables"
      actions={
        <>
          <Search label="Find a table" value={search} onChange={setSearch} />
          <Choice
            label="Order"
            none="Trouble first"
            options={Object.keys(orders)}
            value={order}
            onChange={setOrder}
          />
        </>
      }
    >
      <TableRows key={`${order} ${search}`} tables={order ? found.sort(orders[order]) : found} />
    </Card>
  );
}

function NoTables() {
  const caller = use(CallerContext);
  return (
    <div className="card">
      {caller.admin ? (
        <Empty title="There are no tables yet">
          A sample file is all it takes. <a href="#/onboard">Onboard the first table</a>
        </Empty>
      ) : (
        <Empty title="No table is granted to you">
          Ask an operator to grant {caller.app} a table.
        </Empty>
      )}
    </div>
  );
}

function totalsOf({ tables }: HomeStatus): string {
  const read = sum(tables.flatMap((table) => table.read_by_hour));
  const rejected = sum(tables.flatMap((table) => table.rejected_by_hour));
  const share = read ? `, ${percent(rejected, read)} rejected` : "";
  return `${counted(tables.length, "table")} · ${counted(read, "row")} read in the last 24 hours${share}`;
}

export function OverviewPage() {
  const status = useObject<HomeStatus>("v1/status", liveMillis);
  return (
    <>
      <PageHead
        title="Overview"
        actions={status.data && !status.error && <span className="live">Live</span>}
      >
        {status.data && totalsOf(status.data)}
      </PageHead>
      <Loaded from={status}>
        {(home) => (
          <>
            {home.tables.length === 0 ? (
              <NoTables />
            ) : (
              <>
                <div className="halves">
                  <Attention status={home} />
                  <LatestLoads />
                </div>
                <Tables tables={home.tables} />
              </>
            )}
            <Jobs jobs={home.jobs} />
          </>
        )}
      </Loaded>
    </>
  );
}
