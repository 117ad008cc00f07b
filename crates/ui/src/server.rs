//! Who may ask, and what for. Every path starts with the token.

use crate::folder::{Conflict, Folder};
use crate::runs::Runner;
use crate::{documents, form};
use anyhow::{Context, Result, anyhow, bail};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, from_slice};
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::task::Poll;
use tokio::signal::unix::{SignalKind, signal};

const LARGEST_REQUEST: usize = 16 << 20;
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";
const TEXT: &str = "text/plain; charset=utf-8";
/// Each one's path, type and content.
const ASSETS: [(&str, &str, &str); 3] = [
    ("", "text/html; charset=utf-8", include_str!("../assets/index.html")),
    ("app.css", "text/css; charset=utf-8", include_str!("../assets/app.css")),
    ("app.js", "text/javascript; charset=utf-8", include_str!("../assets/app.js")),
];

struct Server {
    token: String,
    port: u16,
    folder: Folder,
    /// The file to open first.
    first: Option<String>,
    runner: Runner,
}

impl Server {
    /// The rest of the path. A name of another's may resolve to this machine, so the host counts too.
    fn admit<'a>(&self, uri: &'a Uri, headers: &HeaderMap) -> Option<&'a str> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(header::HOST)
            .filter(|host| ["127.0.0.1", "localhost"].iter().any(|name| *host == format!("{name}:{}", self.port)))?;
        let (token, rest) = uri.path().strip_prefix('/')?.split_once('/')?;
        let is_from_our_page = text(header::ORIGIN).is_none_or(|origin| origin == format!("http://{host}"));
        (self.is_token(token) && is_from_our_page).then_some(rest)
    }

    /// The time that it takes does not tell how much of a guess is right.
    fn is_token(&self, guess: &str) -> bool {
        let differences = guess.bytes().zip(self.token.bytes()).fold(0, |all, (given, own)| all | given ^ own);
        differences == 0 && guess.len() == self.token.len()
    }

    fn answer(&self, name: &str, body: &[u8]) -> Result<Value> {
        let (folder, runner) = (&self.folder, &self.runner);
        match name {
            "files" => Ok(serde_json::json!({"files": folder.list(), "first": self.first})),
            "open" => documents::open(folder, from_slice(body)?),
            "save" => documents::save(folder, from_slice(body)?),
            "check" => documents::check(folder, from_slice(body)?),
            "edit" => form::edit(from_slice(body)?),
            "run" => runner.run(folder, from_slice(body)?),
            "stop" => Ok(runner.stop().into()),
            "view" => runner.view(&from_slice(body)?),
            "host" => documents::host(folder, from_slice(body)?),
            "devices" => crate::runs::devices(),
            _ => bail!("there is no request `{name}`"),
        }
    }
}

/// Takes the path after the token. Gives the status, the type of the content, and the content.
async fn route(server: Arc<Server>, method: Method, path: &str, body: Bytes) -> (StatusCode, &'static str, String) {
    if let Some(&(_, kind, content)) = ASSETS.iter().find(|(name, ..)| *name == path && method == Method::GET) {
        return (StatusCode::OK, kind, content.to_owned());
    }
    let Some(name) = path.strip_prefix("api/").filter(|_| method == Method::POST).map(str::to_owned) else {
        return (StatusCode::NOT_FOUND, TEXT, "There is no such page.".to_owned());
    };
    let answer = tokio::task::spawn_blocking(move || server.answer(&name, &body)).await;
    match answer.unwrap_or_else(|_| Err(anyhow!("gridstep failed; please report this bug"))) {
        Ok(value) => (StatusCode::OK, "application/json", value.to_string()),
        Err(error) if error.is::<Conflict>() => (StatusCode::CONFLICT, TEXT, format!("{error:#}")),
        Err(error) => (StatusCode::BAD_REQUEST, TEXT, format!("{error:#}")),
    }
}

async fn respond(
    State(server): State<Arc<Server>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let (status, kind, content) = match server.admit(&uri, &headers) {
        Some(path) => route(server, method, path, body).await,
        None => (StatusCode::FORBIDDEN, TEXT, "Open the whole address that `gridstep ui` printed.".to_owned()),
    };
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (status, headers, content).into_response()
}

fn new_token() -> Result<String> {
    let mut secret = [0; 16];
    getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot make a token: {error}"))?;
    Ok(format!("{:032x}", u128::from_ne_bytes(secret)))
}

async fn serve_until_signal(server: Arc<Server>, listener: TcpListener) -> Result<()> {
    // They are caught before anybody knows the address.
    let mut signals =
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?];
    let _ = writeln!(std::io::stdout(), "The workbench is at http://127.0.0.1:{}/{}/", server.port, server.token);
    let routes = Router::new().fallback(respond).layer(DefaultBodyLimit::max(LARGEST_REQUEST)).with_state(server);
    tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).into_future());
    std::future::poll_fn(|context| {
        let has_come = signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
        if has_come { Poll::Ready(Ok(())) } else { Poll::Pending }
    })
    .await
}

/// Serves the working folder until it is interrupted. Port 0 is any that is free.
pub fn serve(file: Option<&Path>, port: u16) -> Result<()> {
    let folder = Folder::new(&std::env::current_dir()?)?;
    let first = file
        .map(|file| folder.inside(file).and_then(|path| folder.read(&path).map(|_| folder.name_of(&path))))
        .transpose()?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .with_context(|| format!("cannot listen on port {port}; choose another with --port"))?;
    listener.set_nonblocking(true)?;
    let port = listener.local_addr()?.port();
    let server = Arc::new(Server { token: new_token()?, port, folder, first, runner: Runner::default() });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(serve_until_signal(Arc::clone(&server), listener));
    server.runner.stop();
    runtime.shutdown_timeout(std::time::Duration::from_secs(2));
    outcome
}
