//! Secure connections: who gets in, and what someone on the path cannot do.

mod codes;
mod tcp;
mod udp;
