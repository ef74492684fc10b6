import { tablePath } from "../api/client";
import { useObject, useTables } from "../api/hooks";
import type { Table } from "../api/types";
import { cancelUpload, startUpload, uploads, type Upload } from "../api/uploads";
import { LoadLink, summaryOf } from "../parts/names";
import { links, replaceQuery, route } from "../route";
import { useStore } from "../store";
import { size } from "../text/format";
import { Choice, DropZone } from "../ui/controls";
import { Card, Empty, PageHead } from "../ui/layout";
import { Badge, Loaded, Notice } from "../ui/states";

function Target({ name }: { name: string }) {
  return (
    <Loaded from={useObject<Table>(tablePath(name))}>
      {(table) => (
        <div className="card-body stack">
          {table.rights.includes("write") ? (
            <DropZone
              multiple
              label="Drop files here, or choose them"
              hint="CSV or JSON Lines, plain or gzipped"
              onFile={(file) => startUpload(table, file)}
            />
          ) : (
            <Notice tone="warn">Your token may not write to this table.</Notice>
          )}
          {table.folder && (
            <small>
              This table's files carry a time in their names. One that has none is given the time
              when it was last changed.
              {!table.fields.some(({ key }) => key) &&
                " The table has no key, so an edited copy of a file adds all its rows again: undo the first load, or correct only its rejects."}
            </small>
          )}
        </div>
      )}
    </Loaded>
  );
}

function Progress({ upload }: { upload: Upload }) {
  const { name, table, load, error, sent, bytes } = upload;
  const isSending = !load && !error;
  return (
    <li>
      <Badge status={load?.status ?? (error ? "not sent" : "sending")} />
      <div>
        {load ? <LoadLink load={load} /> : <bdi className="name">{name}</bdi>}
        {isSending && <progress aria-label={`Sending ${name}`} value={sent} max={bytes || 1} />}
        <p className="under quiet" aria-live={isSending ? "off" : "polite"}>
          {table} · {load ? summaryOf(load) : (error ?? `${size(sent)} of ${size(bytes)}`)}
        </p>
      </div>
      {isSending && sent < bytes && (
        <button className="small" onClick={() => cancelUpload(upload)}>
          Cancel
        </button>
      )}
      {load && (
        <a className="button small" href={links.load(load.load)}>
          Review
        </a>
      )}
    </li>
  );
}

export function UploadPage() {
  const tables = useTables("write");
  const names = tables.data?.filter(({ kind }) => kind === "table").map(({ table }) => table) ?? [];
  const chosen = useStore(route).query.get("table") ?? (names.length === 1 ? names[0] : "") ?? "";
  const started = useStore(uploads);
  return (
    <>
      <PageHead title="Upload">Good rows load. Bad rows are kept, each with its reason.</PageHead>
      <Card
        title="Send files"
        actions={
          <Choice
            label="Table"
            none="Choose a table"
            options={names}
            value={chosen}
            onChange={(table) => replaceQuery({ table })}
          />
        }
      >
        <Loaded from={tables}>
          {() =>
            chosen ? (
              <Target name={chosen} />
            ) : (
              <Empty
                title={
                  names.length
                    ? "Choose the table that the files are for"
                    : "There is no table to send to"
                }
              />
            )
          }
        </Loaded>
      </Card>
      {started.length > 0 && (
        <Card title="Your uploads">
          <ul className="list">
            {started.map((upload) => (
              <Progress key={upload.id} upload={upload} />
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}
