//! Meeting through a rendezvous, on virtual time.

mod healing;
mod limits;
mod rooms;
