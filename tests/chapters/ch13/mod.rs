//! Chapter 13: meeting through home routers.

mod paths;
mod program;
