// The requests and answers of `web/compiler`, whose Rust types say what each field means.

import type { NamedBytes } from "../shell/files";

export const OPTS = ["size", "speed", "none"] as const;
export type Opt = (typeof OPTS)[number];

export interface Project {
  files: Record<string, string>;
  root: string | null;
  engine: string | null;
  target: string;
  opt: Opt | null;
  assembly: string[];
  defines: Record<string, string>;
  book: string | null;
}

export interface Document {
  project: Project;
  path: string;
  needsMain?: boolean;
}

export interface Machine {
  name: string;
  title: string;
  isBare: boolean;
}

export interface Catalogue {
  machines: Machine[];
  engines: string[];
  examples: { name: string; title: string }[];
  kernels: { name: string; text: string }[];
}

export type Token = [from: number, to: number, kind: string];

export interface Place {
  path: string;
  line: number;
  from: number;
  to: number;
}

export interface Problem {
  isError: boolean;
  message: string;
  place: Place | null;
}

export interface Parameter {
  name: string;
  declaration: string;
  comment: string;
}

export interface Findings {
  problems: Problem[];
  tokens: Token[] | null;
  parameters: Parameter[] | null;
}

export interface Hover {
  from: number;
  to: number;
  signature: string;
  tokens: Token[];
  comment: string;
}

export type Usage = [used: number, size: number];

export interface Built {
  name: string;
  title: string;
  startForReal: string[];
  startInMame: string[];
  programs: { name: string; cpu: string; rom: Usage; ram: Usage | null }[];
  images: NamedBytes[];
  companions: NamedBytes[];
  warnings: string;
  kit: Uint8Array | null;
}

export interface Checked {
  event: "checked";
  group: string;
  name: string;
  verdict: "passed" | "failed" | "skipped";
  cause: string | null;
}

export type VerifyProgress = { event: "planned"; groups: [rank: number, name: string][] } | Checked;

export interface Instruction {
  label: string | null;
  text: string;
  bytes: number;
  cycles: number;
  lines: number[];
}

export interface Listing {
  cpu: string;
  bytes: number;
  functions: { name: string; bytes: number; instructions: Instruction[] }[];
  run: { result: number; cycles: number } | { cause: string };
}

export interface Comparison {
  listings: Listing[];
  failures: { cpu: string; message: string }[];
  sizes: { title: string; rows: [name: string, bytes: (number | null)[]][] }[];
  page: string;
}

export interface Api {
  catalogue: { params: object; result: Catalogue };
  template: { params: { name: string }; result: Project };
  decode: { params: { name: string; bytes: Uint8Array }; result: string };
  highlight: { params: { text: string }; result: Token[] };
  check: { params: { document: Document }; result: Findings };
  hover: { params: { document: Document; offset: number }; result: Hover | null };
  complete: {
    params: { document: Document; offset: number };
    result: { name: string; class: string; signature: string }[];
  };
  format: { params: { document: Document }; result: string };
  command: { params: { project: Project }; result: string };
  build: { params: { project: Project }; result: Built; progress: string };
  verify: { params: { project: Project; others: string[] }; result: null; progress: VerifyProgress };
  compare: { params: { project: Project; input: number }; result: Comparison; progress: string };
}
