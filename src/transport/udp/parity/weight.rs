//! What both ends must agree on: how far back a sum reaches, and the weight of each packet in it.

use super::field;
use crate::transport::udp::chunk::MAX_SUMS;

/// A repair reaches back this many packets, one for each bit of its `covers`.
pub const REACH: u64 = 16;

/// The weight of packet `covered` in sum number `index` of packet `carrier`.
///
/// These form a Cauchy matrix, in which any k sums of the same packets can be solved for any k of them.
pub fn weight(carrier: u64, index: usize, covers: u16, covered: u64) -> u8 {
    let is_plain_copy = covers.count_ones() == 1;
    if is_plain_copy {
        return 1;
    }
    let sum_number = (carrier as u8).wrapping_mul(MAX_SUMS as u8).wrapping_add(index as u8);
    // Rows have the top bit and columns do not, so the two always differ and there is an inverse.
    let row = sum_number | 128;
    let column = covered as u8 % 128;
    field::inverse(row ^ column)
}
