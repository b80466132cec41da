use ply8_web_bridge::{Reply, reply};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    Version {},
}

ply8_web_bridge::export!(handle);

fn handle(request: Request) -> Reply {
    match request {
        Request::Version {} => reply(&env!("CARGO_PKG_VERSION")),
    }
}
