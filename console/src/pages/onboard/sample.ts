import { fetchObject, post } from "../../api/client";
import type { Outcome } from "../../api/types";

const sampleBytesMax = 4 << 20;

export interface Sample {
  givenName: string;
  /** Whole lines from the start of the file, unpacked. */
  file: File;
  isCut: boolean;
  /** The contract that the server drafted, and what it has to say of it. */
  draft: string;
  notes: string[];
}

/** The sample is sent again after every edit, so a large file gives only its start. */
async function startOf(file: File): Promise<Pick<Sample, "file" | "isCut">> {
  // Browsers cannot unpack it, and part of it is of no use.
  if (/\.zst$/i.test(file.name)) return { file, isCut: false };
  const name = file.name.replace(/\.gz$/i, "");
  const bytes =
    name === file.name ? file.stream() : file.stream().pipeThrough(new DecompressionStream("gzip"));
  const reader = bytes.getReader();
  const pieces: Uint8Array<ArrayBuffer>[] = [];
  for (let size = 0; size <= sampleBytesMax;) {
    const { value } = await reader.read();
    if (!value) return { file: new File(pieces, name), isCut: false };
    pieces.push(value);
    size += value.length;
  }
  await reader.cancel();
  const start = new Uint8Array(await new Blob(pieces).arrayBuffer());
  // One JSON array cannot be cut, nor can text of two bytes a letter.
  const isWhole = /^\s*\[|\0/.test(new TextDecoder().decode(start.subarray(0, 64)));
  const end = start.lastIndexOf("\n".charCodeAt(0), sampleBytesMax) + 1;
  if (isWhole || end === 0) return { file, isCut: false };
  return { file: new File([start.subarray(0, end)], name), isCut: true };
}

function formOf(file: File, contract?: string): FormData {
  const form = new FormData();
  if (contract !== undefined) form.set("contract", contract);
  form.set("file", file);
  return form;
}

export async function inferFrom(file: File): Promise<Sample> {
  const start = await startOf(file);
  const { text, notes } = await fetchObject<{ text: string; notes: string[] }>(
    "v1/infer",
    post(formOf(start.file)),
  );
  return { ...start, givenName: file.name, draft: text, notes };
}

export function check(sample: Sample, contract: string, signal: AbortSignal) {
  return fetchObject<Outcome>("v1/check", { ...post(formOf(sample.file, contract)), signal });
}
