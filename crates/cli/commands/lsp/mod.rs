//! The language server: the transport, and the documents that are open. The answers come from `ply8_ide`.

mod diagnostics;
mod requests;
mod sizes;
mod wire;
mod workspace;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
use sizes::Sizes;
use workspace::Workspace;

/// Of changes that come closer together than this, only the last is checked.
const PAUSE: Duration = Duration::from_millis(20);

/// Serve an editor, by the language server protocol on standard input and output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ply8 lsp")]
pub struct Args {
    /// Some editors add this
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(_: Args, library: Option<&Path>) -> Outcome {
    let (connection, threads) = Connection::stdio();
    let served = serve(connection, library);
    // After a broken message, the reader's error has the cause.
    threads.join().map_err(Failure::input).and(served)
}

fn serve(connection: Connection, library: Option<&Path>) -> Outcome {
    let (id, client) = connection.initialize_start().map_err(Failure::input)?;
    let about = json!({"name": "ply8", "version": env!("CARGO_PKG_VERSION")});
    let greeting = json!({"capabilities": requests::capabilities(), "serverInfo": about});
    connection.initialize_finish(id, greeting).map_err(Failure::input)?;

    // The transport ends with its last sender, and must not wait for a build that has one.
    let sender = Arc::new(connection.sender.clone());
    let weak = Arc::downgrade(&sender);
    // A client that has gone is noticed when reading.
    let send: Sender = Arc::new(move |message| drop(weak.upgrade().map(|sender| sender.send(message))));
    let formats = &client["capabilities"]["textDocument"]["hover"]["contentFormat"];
    let mut server = Server {
        workspace: Workspace::new(library),
        sizes: Sizes::new(send.clone()),
        published: diagnostics::Published::default(),
        reads_markdown: formats.as_array().is_some_and(|formats| formats.contains(&json!("markdown"))),
        refreshes_lenses: client["capabilities"]["workspace"]["codeLens"]["refreshSupport"] == true,
        send,
    };
    server.serve(&connection)
}

type Sender = Arc<dyn Fn(Message) + Send + Sync>;

/// Why a request has no result.
struct Refusal(ErrorCode, String);

struct Server {
    workspace: Workspace,
    sizes: Sizes,
    published: diagnostics::Published,
    reads_markdown: bool,
    refreshes_lenses: bool,
    send: Sender,
}

impl Server {
    fn serve(&mut self, connection: &Connection) -> Outcome {
        let mut has_changed = false;
        loop {
            let early = has_changed.then(|| connection.receiver.recv_timeout(PAUSE).ok()).flatten();
            if early.is_none() && std::mem::take(&mut has_changed) {
                self.published
                    .update(&mut self.workspace)
                    .into_iter()
                    .for_each(|news| (self.send)(news.into()));
            }
            let Ok(message) = early.map_or_else(|| connection.receiver.recv(), Ok) else { break };
            match message {
                Message::Request(request)
                    if connection.handle_shutdown(&request).map_err(Failure::input)? =>
                {
                    return Ok(());
                }
                Message::Request(request) => self.request(request),
                Message::Notification(notification) if notification.method == "exit" => break,
                Message::Notification(notification) => {
                    has_changed |= self.notification(notification).is_some()
                }
                Message::Response(_) => {}
            }
        }
        Err(Failure::input("the editor left without asking the server to shut down"))
    }

    fn request(&mut self, Request { id, method, params }: Request) {
        let answer = match method.as_str() {
            "textDocument/codeLens" => match self.sizes.order(&mut self.workspace, &id, &params) {
                Some(()) => return,
                None => Ok(Value::Null),
            },
            _ => self.answer(&method, &params),
        };
        (self.send)(Message::Response(match answer {
            Ok(result) => Response::new_ok(id, result),
            Err(Refusal(code, message)) => Response::new_err(id, code as i32, message),
        }));
    }

    /// `None` if no file may have changed.
    fn notification(&mut self, Notification { method, params }: Notification) -> Option<()> {
        let document = &params["textDocument"];
        let (uri, version) = (document["uri"].as_str(), document["version"].as_i64());
        match method.as_str() {
            "textDocument/didOpen" => self.workspace.open(uri?, version, document["text"].as_str()?),
            "textDocument/didChange" => {
                self.workspace.change(uri?, version, params["contentChanges"].as_array()?)?
            }
            "textDocument/didClose" => self.workspace.close(uri?),
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.workspace.forget_contexts();
                let refresh =
                    Request::new(self.sizes.forget().into(), "workspace/codeLens/refresh".into(), ());
                self.refreshes_lenses.then(|| (self.send)(refresh.into()));
            }
            _ => return None,
        }
        Some(())
    }
}
