// The objects of the HTTP API, as far as the console reads them.

export type Right = "read" | "write" | "manage";

export interface Grant {
  app: string;
  right: Right;
  table: string;
}

export interface Caller {
  app: string;
  admin: boolean;
}

export const loadStatuses = [
  "loaded",
  "partial",
  "failed",
  "held",
  "ignored",
  "duplicate",
  "undone",
  "queued",
] as const;

/** How a file was written. Only CSV has a header and a separator. */
export interface Layout {
  format: "csv" | "json";
  header?: string;
  separator?: string;
}

export interface Load {
  load: number;
  table: string;
  file: string;
  status: (typeof loadStatuses)[number];
  read: number;
  loaded: number;
  rejected: number;
  superseded: number;
  sender?: string;
  message: string;
}

export interface LedgerEntry extends Load {
  arrived: string;
  bytes: number;
  source: string;
  layout: Layout | null;
  duplicate_of?: number | null;
}

export interface Outcome extends Load {
  reject_groups: RejectGroup[];
}

export interface UndoReport {
  rows_removed: number;
  rows_restored: number;
  rejects_removed: number;
  rejects_reopened: number;
}

export interface Reject {
  load: number;
  line: number;
  column: string | null;
  message: string;
  record: string;
}

export interface RejectGroup {
  column: string | null;
  rule: string;
  count: number;
  examples: Reject[];
}

export interface Folder {
  table: string;
  folder_id: string;
  folder_name: string;
  path: string;
}

export interface Column {
  name: string;
  type: string;
  required: boolean;
  key: boolean;
  description: string;
  schema: { aliases?: string[] } | null;
}

export interface ContractVersion {
  version: number;
  changes: string[];
  breaking: boolean;
  text: string;
}

export interface ListedTable {
  table: string;
  kind: "table" | "view" | "child";
  rows: number;
}

export interface Table extends ListedTable {
  rejects: number;
  bytes: number;
  version: number;
  fields: Column[];
  versions: ContractVersion[];
  folder: Folder | null;
  grants: Grant[];
  rights: Right[];
}

export interface Alteration {
  breaking: boolean;
  changes: string[];
  refusals: string[];
}

export interface Trouble {
  kind: string;
  message: string;
  load: number | null;
}

export interface TableStatus {
  table: string;
  status: string;
  troubles: Trouble[];
  rows: number;
  open_rejects: number;
  last_load: string | null;
  every_seconds: number | null;
  read_by_hour: number[];
  rejected_by_hour: number[];
}

export interface JobStatus {
  kind: string;
  name: string;
  table: string | null;
  status: string;
  error: string | null;
  last_success: string | null;
  gauges: Partial<Record<string, number>>;
}

export interface HomeStatus {
  time: string;
  tables: TableStatus[];
  jobs: JobStatus[];
}
