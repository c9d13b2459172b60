//! `HOST[:PORT]`, as people type it.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use anyhow::Context;

#[derive(Clone, Debug, PartialEq)]
pub struct ServerAddress {
    host: String,
    port: Option<u16>,
}

impl ServerAddress {
    /// Every address of the host, IPv4 first: Windows takes two seconds to give up on `::1`. It blocks while a
    /// name is looked up.
    pub fn resolve(&self, default_port: u16) -> anyhow::Result<Vec<SocketAddr>> {
        let port = self.port.unwrap_or(default_port);
        if is_ip(&self.host) {
            let mut address = parse_ip(&self.host).map_err(anyhow::Error::msg)?;
            address.set_port(port);
            return Ok(vec![address]);
        }
        let found = (self.host.as_str(), port).to_socket_addrs();
        let advice = || format!("cannot find the host {:?}; check the spelling, or use its IP address", self.host);
        let mut addresses: Vec<_> = found.with_context(advice)?.collect();
        addresses.sort_by_key(SocketAddr::is_ipv6);
        anyhow::ensure!(!addresses.is_empty(), advice());
        Ok(addresses)
    }
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || "-._".contains(c)
}

/// A link-local IPv6 address is on every interface at once, so its *zone* says which is meant: `fe80::2%eth0`.
fn is_ip(text: &str) -> bool {
    match text.split_once('%') {
        Some((ip, zone)) => ip.parse::<Ipv6Addr>().is_ok() && !zone.is_empty() && zone.chars().all(is_name),
        None => text.parse::<IpAddr>().is_ok(),
    }
}

/// The port is 0. Only a socket address has room for a zone.
pub fn parse_ip(text: &str) -> Result<SocketAddr, String> {
    if !is_ip(text) {
        return Err(format!("{text:?} is not an IP address"));
    }
    let found = (text, 0).to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    found.ok_or_else(|| format!("{text:?} has a zone that is no interface of this machine, or is not link-local"))
}

impl FromStr for ServerAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (host, port) = match text.rsplit_once(':') {
            // A bare IPv6 address is full of colons, and none of them starts a port.
            Some((host, port)) if !is_ip(text) && !text.ends_with(']') => (host, Some(port)),
            _ => (text, None),
        };
        let host = host.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(host);
        if host.is_empty() || (!is_ip(host) && !host.chars().all(is_name)) {
            return Err(format!("{text:?} is not an address; write HOST, HOST:PORT or [IPV6]:PORT"));
        }
        let parse_port = |port: &str| match port.parse() {
            Ok(0) | Err(_) => Err(format!("{port:?} is not a port; a port is a number from 1 to 65535")),
            Ok(port) => Ok(port),
        };
        Ok(Self { host: host.to_owned(), port: port.map(parse_port).transpose()? })
    }
}

impl fmt::Display for ServerAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            None => write!(f, "{}", self.host),
            Some(port) if self.host.contains(':') => write!(f, "[{}]:{port}", self.host),
            Some(port) => write!(f, "{}:{port}", self.host),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_address_resolves() {
        for (typed, meant) in [
            ("127.0.0.1", "127.0.0.1:7703"),
            (" 127.0.0.1:9 ", "127.0.0.1:9"),
            ("localhost:9", "127.0.0.1:9"),
            ("::1", "[::1]:7703"),
            ("[::1]", "[::1]:7703"),
            ("[::1]:9", "[::1]:9"),
            ("fe80::2%1", "[fe80::2%1]:7703"),
            ("[fe80::2%1]:9", "[fe80::2%1]:9"),
        ] {
            assert_eq!(typed.parse::<ServerAddress>().unwrap().resolve(7703).unwrap()[0].to_string(), meant);
        }
    }

    #[test]
    fn a_mistyped_address_names_the_wrong_part() {
        assert!("host:99999".parse::<ServerAddress>().unwrap_err().contains("\"99999\" is not a port"));
        assert!("http://host:80".parse::<ServerAddress>().unwrap_err().contains("is not an address"));
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_parses_prints_as_itself(text in r"[a1:.%\[\] ]{0,9}") {
            if let Ok(address) = text.parse::<ServerAddress>() {
                assert_eq!(address.to_string().parse(), Ok(address));
            }
        }
    }
}
