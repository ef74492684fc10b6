import { useState } from "react";
import { withQuery } from "../api/client";
import { liveMillis, useList, useSettled, useTables } from "../api/hooks";
import { loadStatuses, type LedgerEntry, type Table } from "../api/types";
import { replaceQuery, route } from "../route";
import { useStore } from "../store";
import { grouped, sentence } from "../text/format";
import { Choice, Pager, Search } from "../ui/controls";
import { Card, Empty, Grid } from "../ui/layout";
import { Ago, Badge, Loaded } from "../ui/states";
import { LoadLink, originOf, TableLink } from "./names";
import { Settle } from "./Settle";

const pageSize = 25;
const counts = ["loaded", "rejected", "superseded"] as const;

function TableFilter({ value }: { value: string }) {
  const names = useTables().data?.map(({ table }) => table);
  return (
    <Choice
      label="Table"
      none="All tables"
      value={value}
      options={names ?? []}
      onChange={(table) => replaceQuery({ table })}
    />
  );
}

function Entry({ load, table }: { load: LedgerEntry; table?: Table }) {
  const hasLanded = load.status === "loaded" || load.status === "partial";
  return (
    <tr>
      <td className="fit">
        <Badge status={load.status} />
      </td>
      <td className="lead">
        <LoadLink load={load} />
        {!table && (
          <div className="under">
            <TableLink table={load.table} />
          </div>
        )}
        {!hasLanded && <div className="under quiet">{sentence(load.message)}</div>}
        {table && (
          <div className="under">
            <Settle
              load={load}
              mayManage={table.rights.includes("manage")}
              mayWrite={table.rights.includes("write")}
            />
          </div>
        )}
      </td>
      {counts.map((count) => (
        <td key={count} className={load[count] ? "number" : "number wide-only"} data-unit={count}>
          {load[count] ? grouped(load[count]) : <span className="quiet">–</span>}
        </td>
      ))}
      <td className="fit wide-only quiet">{originOf(load)}</td>
      <td className="fit">
        <Ago time={load.arrived} />
      </td>
    </tr>
  );
}

function Entries({ filter, table }: { filter: Record<string, string>; table?: Table }) {
  /** For each page after the first, the load that it comes before. */
  const [marks, setMarks] = useState<number[]>([]);
  const path = withQuery("v1/loads", { ...filter, before: marks.at(-1), limit: pageSize + 1 });
  // A search by name may read the whole ledger, so it is not repeated.
  const ledger = useList<LedgerEntry>(path, filter.file ? undefined : liveMillis);
  const last = ledger.data?.[pageSize] && ledger.data[pageSize - 1];
  return (
    <>
      <Loaded from={ledger}>
        {(loads) =>
          loads.length === 0 ? (
            <Empty
              title={filter.status || filter.file ? "No load matches" : "Nothing has arrived yet"}
            />
          ) : (
            <Grid
              label="Loads"
              className="folds"
              head={[
                "Status",
                "File",
                ["Loaded", "number"],
                ["Rejected", "number"],
                ["Superseded", "number"],
                ["From", "wide-only"],
                "Arrived",
              ]}
            >
              {loads.slice(0, pageSize).map((load) => (
                <Entry key={load.load} load={load} table={table} />
              ))}
            </Grid>
          )
        }
      </Loaded>
      <Pager
        back={marks.length ? () => setMarks(marks.slice(0, -1)) : undefined}
        on={last && (() => setMarks([...marks, last.load]))}
      >
        Page {marks.length + 1}, newest first
      </Pager>
    </>
  );
}

/** The loads of one table, or of all. Its filters are kept in the address. */
export function Ledger({ table }: { table?: Table }) {
  const { query } = useStore(route);
  const file = query.get("file") ?? "";
  const filter = {
    table: table?.table ?? query.get("table") ?? "",
    status: query.get("status") ?? "",
    file: useSettled(file),
  };
  return (
    <Card
      title="Ledger"
      actions={
        <>
          <Search label="Find a file" value={file} onChange={(file) => replaceQuery({ file })} />
          {!table && <TableFilter value={filter.table} />}
          <Choice
            label="Status"
            none="Any status"
            value={filter.status}
            options={loadStatuses}
            onChange={(status) => replaceQuery({ status })}
          />
        </>
      }
    >
      <Entries key={JSON.stringify(filter)} filter={filter} table={table} />
    </Card>
  );
}
