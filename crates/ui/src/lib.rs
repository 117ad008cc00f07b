//! `gridstep ui`: the workbench as a page on the loopback interface. The page's own source is in `web`.

mod documents;
mod folder;
mod form;
mod runs;
mod server;
mod views;

pub use server::serve;
