//! How the page calls a WebAssembly module: a request goes in and a reply comes out, both as MessagePack in one buffer.
//!
//! `src/shell/wasm-host.ts` is the other side. A request is `{method, params}`, which is an enum with
//! `#[serde(tag = "method", content = "params")]`. Bytes that are marked for `serde_bytes` arrive as a `Uint8Array`.

use std::cell::RefCell;

use serde::Serialize;
use serde::de::DeserializeOwned;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// An encoded answer, or a message for the user.
pub type Reply = Result<Vec<u8>, String>;

pub fn reply(value: &impl Serialize) -> Reply {
    rmp_serde::to_vec_named(value).map_err(|error| error.to_string())
}

/// Reaches the caller's `onProgress` while the call goes on.
pub fn progress(value: &impl Serialize) {
    if let Ok(bytes) = reply(value) {
        host::progress(&bytes);
    }
}

/// Makes `handler`, a `fn(Request) -> Reply`, the module's entry point.
#[macro_export]
macro_rules! export {
    ($handler:path) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn ply8_reserve(length: usize) -> *mut u8 {
            $crate::reserve(length)
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn ply8_call() {
            $crate::call($handler)
        }
    };
}

/// Gives the place to which the page writes its request.
#[doc(hidden)]
pub fn reserve(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        *buffer = vec![0; length];
        buffer.as_mut_ptr()
    })
}

#[doc(hidden)]
pub fn call<Request: DeserializeOwned>(handler: fn(Request) -> Reply) {
    std::panic::set_hook(Box::new(|panic| host::panicked(panic.to_string().as_bytes())));
    let request = rmp_serde::from_slice(&BUFFER.take()).map_err(|error| format!("bad request: {error}"));
    match request.and_then(handler) {
        Ok(bytes) => host::replied(&bytes),
        Err(message) => host::refused(message.as_bytes()),
    }
}

/// What the page provides. A native build exists only to be linted and tested, and has nobody to tell.
mod host {
    macro_rules! imports {
        ($($name:ident),*) => {$(
            #[cfg(target_arch = "wasm32")]
            pub fn $name(bytes: &[u8]) {
                #[link(wasm_import_module = "host")]
                unsafe extern "C" {
                    safe fn $name(start: *const u8, length: usize);
                }
                $name(bytes.as_ptr(), bytes.len());
            }

            #[cfg(not(target_arch = "wasm32"))]
            pub fn $name(_: &[u8]) {}
        )*};
    }

    imports!(replied, refused, progress, panicked);
}
