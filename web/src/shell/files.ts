// Files to and from the visitor's computer.

import { zipSync } from "fflate";

import { h } from "./dom";

export interface NamedBytes {
  path: string;
  bytes: Uint8Array;
}

export function download(name: string, contents: string | Uint8Array) {
  const href = URL.createObjectURL(new Blob([typeof contents === "string" ? contents : contents.slice()]));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function downloadZip(name: string, files: NamedBytes[]) {
  download(name, zipSync(Object.fromEntries(files.map(({ path, bytes }) => [path, bytes]))));
}

/** Gives none if the visitor chooses none. */
export function chooseFiles(accept: string, multiple = false): Promise<File[]> {
  return new Promise((resolve) => {
    const done = () => resolve([...(input.files ?? [])]);
    const input = h("input", { type: "file", accept, multiple, onchange: done, oncancel: done });
    input.click();
  });
}

export async function fetchBytes(url: string): Promise<Uint8Array<ArrayBuffer>> {
  const name = url.split("/").at(-1) ?? url;
  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) {
    throw new Error(
      `${name} could not be fetched (${response ? `status ${response.status}` : "no connection"})`,
    );
  }
  return new Uint8Array(await response.arrayBuffer());
}
