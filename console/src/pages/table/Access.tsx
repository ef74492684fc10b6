import { use } from "react";
import { CallerContext } from "../../api/session";
import type { Table } from "../../api/types";
import { FolderCard } from "../../parts/FolderCard";
import { Card, Empty, Grid } from "../../ui/layout";

const meanings = {
  read: "See rows and rejects",
  write: "Send files and records",
  manage: "Replay, undo, release and alter",
};

export function Access({ table }: { table: Table }) {
  const { admin } = use(CallerContext);
  return (
    <>
      <Card title={admin ? "Grants" : "Your grants"}>
        {table.grants.length === 0 ? (
          <Empty title="Only admin has access">
            <code>headgate grant</code> gives it to an application.
          </Empty>
        ) : (
          <Grid label="Grants" className="folds" head={["Application", "Right", "Granted on"]}>
            {table.grants.map(({ app, right, table: pattern }) => (
              <tr key={`${app} ${right} ${pattern}`}>
                <td className="name">{app}</td>
                <td className="lead">
                  <span className="chip strong">{right}</span>{" "}
                  <span className="quiet">{meanings[right]}</span>
                </td>
                <td className="fit">
                  <code>{pattern}</code>
                </td>
              </tr>
            ))}
          </Grid>
        )}
      </Card>
      {table.folder && <FolderCard title="Drop folder" folder={table.folder} file="data.csv" />}
    </>
  );
}
