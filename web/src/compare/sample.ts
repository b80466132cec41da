// What is compared, as it is kept in the browser and carried in a link.

import { isRecord } from "../shell/storage";
import { type Document, type Opt, OPTS } from "../toolchain/api";

export interface Sample {
  text: string;
  opt: Opt;
  /** The argument of `main`. */
  input: number;
}

export const PATH = "program.ply";

export const FIRST_SAMPLE: Sample = {
  text: `// Point at a line to see what it becomes.

const VALUE: [u8; 8] = [0, 1, 3, 3, 5, 9, 0, 0];

var board: [u8; 64];

#[inline(never)]
fn material() -> u16 {
    var total: u16 = 0;
    for square in 0..64 {
        let man = board[square];
        if man == 0 { continue; }
        total += VALUE[man & 7] as u16;
    }
    total
}

fn main(input: u8) -> u16 {
    for file in 0..8 {
        board[file] = input + file;
    }
    material()
}
`,
  opt: "size",
  input: 5,
};

export function isInput(value: unknown): value is number {
  return typeof value === "number" && (value & 0xff) === value;
}

export function isSample(value: unknown): value is Sample {
  if (!isRecord(value)) return false;
  // The editor ends each line with LF, and the compiler's offsets must be the editor's.
  const isText = typeof value.text === "string" && !value.text.includes("\r");
  return isText && OPTS.some((opt) => opt === value.opt) && isInput(value.input);
}

/** It is checked for the Z80 as it is typed. */
export function documentOf({ text, opt }: Sample): Document {
  const nothingElse = { engine: null, book: null, assembly: [], defines: {} };
  return {
    path: PATH,
    needsMain: true,
    project: { files: { [PATH]: text }, root: PATH, target: "z80", opt, ...nothingElse },
  };
}
