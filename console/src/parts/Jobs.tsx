import type { JobStatus } from "../api/types";
import { counted, duration, sentence } from "../text/format";
import { Card, Grid } from "../ui/layout";
import { Ago, Badge } from "../ui/states";
import { usePages } from "../ui/usePages";
import { TableLink } from "./names";

function lagOf({ gauges, status }: JobStatus): string {
  const parts = [
    gauges.lag_seconds && duration(Math.ceil(gauges.lag_seconds)),
    gauges.lag_messages && counted(gauges.lag_messages, "message"),
    gauges.pending_files && counted(gauges.pending_files, "file"),
    gauges.tables_behind && counted(gauges.tables_behind, "table"),
  ];
  return parts.filter(Boolean).join(", ") || (status === "ok" ? "none" : "unknown");
}

export function Jobs({ jobs }: { jobs: JobStatus[] }) {
  // Every onboarded table has a folder, which like upkeep is of interest only in trouble.
  const listed = jobs.filter(
    (job) => !["folder", "upkeep"].includes(job.kind) || job.status === "failing",
  );
  const { shown, pager } = usePages(listed, 20);
  if (listed.length === 0) return null;
  return (
    <Card title="Sources, views and destinations">
      <Grid
        className="folds"
        label="Sources, views and destinations"
        head={["Status", "Name", ["Table", "wide-only"], "Lag", "Last worked"]}
      >
        {shown.map((job) => (
          <tr key={`${job.kind}/${job.name}`}>
            <td className="fit">
              <Badge status={job.status} />
            </td>
            <td className="lead">
              <bdi className="name">{job.name}</bdi> <span className="chip">{job.kind}</span>
              {job.error && <div className="under quiet">{sentence(job.error)}</div>}
              {!!job.gauges.rows_set_aside && (
                <div className="under quiet">
                  {counted(job.gauges.rows_set_aside, "row")} set aside
                </div>
              )}
            </td>
            <td className="fit wide-only">{job.table && <TableLink table={job.table} />}</td>
            <td className="fit" data-unit="(lag)">
              {lagOf(job)}
            </td>
            <td className="fit">
              <Ago time={job.last_success} />
            </td>
          </tr>
        ))}
      </Grid>
      {pager}
    </Card>
  );
}
