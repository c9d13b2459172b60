//! The model of a home router.

use socketlab::link::RouterKind::*;
use socketlab::link::{MAPPING_LASTS, Router, TurnedAway};

#[test]
fn each_kind_of_router_maps_filters_and_forgets_as_its_name_says() {
    let [inside, first, its_other_port, second] =
        ["192.168.1.2:1", "203.0.113.8:1", "203.0.113.8:2", "203.0.113.9:1"].map(|text| text.parse().unwrap());
    for (kind, lets_in, keeps_port) in [
        (FullCone, [true, true, true], true),
        (Restricted, [true, true, false], true),
        (PortRestricted, [true, false, false], true),
        (Symmetric, [true, false, false], false),
    ] {
        let mut router = Router::new(kind, "203.0.113.1".parse().unwrap());
        let now = std::time::Instant::now();
        let public = router.send(inside, first, now);
        assert_eq!(
            [first, its_other_port, second].map(|from| router.receive(from, public, now) == Ok(inside)),
            lets_in
        );
        assert_eq!(router.send(inside, second, now) == public, keeps_port, "{kind}");
        assert_eq!(router.receive(first, public, now + MAPPING_LASTS), Err(TurnedAway::NoMapping));
    }
}
