// Files from the visitor's computer into the project, and the project back to it.

import { chooseFiles, downloadZip } from "../shell/files";
import { tell } from "../shell/messages";
import { confirm } from "../shell/confirm";
import type { Project } from "../toolchain/api";
import { headline, quickCompiler } from "../toolchain/compiler";
import { PATH, type Workspace } from "./workspace";

/** The whole project is saved and checked at each keystroke. */
const MOST_MEGABYTES = 2;
/** As `web/compiler` has it in the command. */
const FOLDER = "mine";

/** Gives the paths of the files that were added. */
export async function addFiles(workspace: Workspace, accept: string, multiple: boolean): Promise<string[]> {
  const added = [];
  for (const file of await chooseFiles(accept, multiple)) {
    try {
      const [path, text] = await read(file);
      const warning = `The project already has a file ${path}.`;
      if (workspace.has(path) && !(await confirm(`Replace ${path}?`, warning, "Replace"))) continue;
      workspace.add(path, text);
      added.push(path);
    } catch (error) {
      tell(`${file.name} was not added. ${headline(error)}`, "error");
    }
  }
  return added;
}

async function read(file: File): Promise<[path: string, text: string]> {
  const path = file.name.replace(/^\W|[^\w.-]/g, "_");
  if (!PATH.test(path)) throw new Error("its name needs an ending, such as .ply or .pgn");
  if (file.size > MOST_MEGABYTES << 20)
    throw new Error(`the page takes files of up to ${MOST_MEGABYTES} MB; the command line takes larger ones`);
  return [
    path,
    await quickCompiler.call("decode", { name: path, bytes: new Uint8Array(await file.arrayBuffer()) }),
  ];
}

export async function downloadProject(project: Project) {
  // The files matter more than the note, so they are handed over even if the compiler cannot be.
  const command = await quickCompiler.call("command", { project }).catch(() => "ply8 build --help");
  const note = `From the folder that holds ${FOLDER}/, this builds what the page builds:\n\n    ${command}\n`;
  const texts = Object.entries({ "BUILD.txt": note, ...project.files });
  const encoder = new TextEncoder();
  downloadZip(
    `${FOLDER}.zip`,
    texts.map(([path, text]) => ({ path: `${FOLDER}/${path}`, bytes: encoder.encode(text) })),
  );
}
