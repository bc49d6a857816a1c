//! The engine of `gates`. It reads git repositories in-process, and never spawns or prints.

pub mod cache;
pub mod cite;
pub mod contents;
pub mod error;
pub mod git;
mod inputs;
pub mod make;
pub mod outline;
pub mod progress;
pub mod text;
