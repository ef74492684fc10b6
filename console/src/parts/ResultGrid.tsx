import type { ResultSet, SqlResult } from "../api/sql";
import { parsed } from "../text/json";
import { Empty, Grid } from "../ui/layout";
import { usePages } from "../ui/usePages";

const pageSize = 100;
const lettersMax = 2000;

const isNumber = (json = "") => /^-?\d/.test(json);

function Cell({ json }: { json: string }) {
  if (json === "null") return <td className="null">null</td>;
  const text = json.startsWith('"') ? String(parsed(json)) : json;
  return (
    <td className={isNumber(json) ? "number" : undefined}>
      <div>{text.length > lettersMax ? `${text.slice(0, lettersMax)}…` : text}</div>
    </td>
  );
}

function Rows({ label, set: { columns, rows } }: { label: string; set: ResultSet }) {
  const { shown, pager } = usePages(rows, pageSize);
  return (
    <>
      <Grid
        label={label}
        className="result"
        head={columns.map((column, at) =>
          shown.some((row) => isNumber(row[at])) ? [column, "number"] : column,
        )}
      >
        {shown.map((row, line) => (
          <tr key={line}>
            {row.map((json, at) => (
              <Cell key={at} json={json} />
            ))}
          </tr>
        ))}
      </Grid>
      {pager}
    </>
  );
}

export function ResultGrid({ label, result }: { label: string; result: SqlResult }) {
  if (result.sets.length === 0) return <Empty title="No rows" />;
  return result.sets.map((set, at) => <Rows key={at} label={label} set={set} />);
}
