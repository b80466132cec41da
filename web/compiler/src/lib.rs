//! ply8's toolchain as a WebAssembly module, for the page's Build and Compare.
//!
//! `src/toolchain/api.ts` has the same requests and answers as TypeScript types. No call depends on an earlier
//! one, so a worker may be ended at any time.

mod catalogue;
mod compare;
mod editor;
mod images;
mod offsets;
mod project;
mod verify;

use ply8_build::Report;
use ply8_web_bridge::{Reply, progress, reply};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::editor::Document;
use crate::project::Project;

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "camelCase")]
enum Request {
    Catalogue {},
    Template { name: String },
    Decode { name: String, bytes: ByteBuf },
    Highlight { text: String },
    Check { document: Document },
    Hover { document: Document, offset: usize },
    Complete { document: Document, offset: usize },
    Format { document: Document },
    Command { project: Project },
    Build { project: Project },
    Verify { project: Project, others: Vec<String> },
    Compare { project: Project, input: u8 },
}

ply8_web_bridge::export!(handle);

fn handle(request: Request) -> Reply {
    match request {
        Request::Catalogue {} => answer(catalogue::catalogue()),
        Request::Template { name } => answer(catalogue::template(&name)),
        Request::Decode { name, bytes } => answer(editor::decode(&name, &bytes)),
        Request::Highlight { text } => reply(&editor::tokens(&text, None)),
        Request::Check { document } => reply(&document.check()),
        Request::Hover { document, offset } => reply(&document.hover(offset)),
        Request::Complete { document, offset } => reply(&document.complete(offset)),
        Request::Format { document } => answer(document.format()),
        Request::Command { project } => answer(project.command()),
        Request::Build { project } => answer(images::build(&project, |step| progress(&step))),
        Request::Verify { project, others } => answer(verify::verify(&project, &others, |it| progress(&it))),
        Request::Compare { project, input } => {
            answer(compare::compare(&project, input, |cpu| progress(&cpu)))
        }
    }
}

fn answer(result: Result<impl Serialize, Report>) -> Reply {
    reply(&result.map_err(|report| report.to_string())?)
}
