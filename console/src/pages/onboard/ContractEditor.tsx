import { useState } from "react";
import { parsed } from "../../text/json";
import { Choice } from "../../ui/controls";
import { Card, Empty, Grid } from "../../ui/layout";
import { columnsOf, namesIn, typeNames, withName, withType } from "./contract";

interface EditorProps {
  contract: string;
  onChange: (contract: string) => void;
}

const lists = [
  ["required", "required"],
  ["primaryKey", "in the key"],
] as const;

function ColumnList({ contract, onChange }: EditorProps) {
  if (parsed(contract) === undefined)
    return <Empty title="The contract is not valid JSON">Mend its text first.</Empty>;
  const listed = {
    required: namesIn(contract, "required"),
    primaryKey: namesIn(contract, "primaryKey"),
  };
  return (
    <Grid label="Columns" className="middle" head={["Column", "Type", "Required", "Key"]}>
      {columnsOf(contract).map(({ name, type }, at) => (
        <tr key={at}>
          <td className="name">{name}</td>
          <td className="fit">
            <Choice
              label={`Type of ${name}`}
              options={typeNames}
              value={type}
              onChange={(chosen) => onChange(withType(contract, name, chosen))}
            />
          </td>
          {lists.map(([list, label]) => (
            <td key={list} className="fit">
              <input
                type="checkbox"
                aria-label={`${name} is ${label}`}
                checked={listed[list].includes(name)}
                onChange={(event) => onChange(withName(contract, list, name, event.target.checked))}
              />
            </td>
          ))}
        </tr>
      ))}
    </Grid>
  );
}

export function ContractEditor({ contract, onChange }: EditorProps) {
  const [showsText, setShowsText] = useState(false);
  return (
    <Card
      title="Contract"
      actions={
        <button className="small" onClick={() => setShowsText(!showsText)}>
          {showsText ? "Edit as columns" : "Edit as JSON Schema"}
        </button>
      }
    >
      {showsText ? (
        <div className="card-body">
          <textarea
            aria-label="Contract"
            rows={20}
            spellCheck={false}
            value={contract}
            onChange={(event) => onChange(event.target.value)}
          />
        </div>
      ) : (
        <>
          <ColumnList contract={contract} onChange={onChange} />
          <small className="card-foot">
            With a key, a newer row replaces the older one. Without, the table only appends.
          </small>
        </>
      )}
    </Card>
  );
}
