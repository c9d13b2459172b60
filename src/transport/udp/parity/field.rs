//! Arithmetic on bytes in which nothing overflows and everything but zero can be divided by: the field GF(256).
//!
//! Adding and subtracting are both XOR. Multiplying is long multiplication with XOR for its adding, cut back to a byte.

/// What a carry out of the top bit is replaced with: x⁸ = x⁴ + x³ + x² + 1.
const CARRY: u8 = 0x1d;

const fn long_multiply(mut a: u8, mut b: u8) -> u8 {
    let mut product = 0;
    while b != 0 {
        product ^= a * (b & 1);
        a = (a << 1) ^ (CARRY * (a >> 7));
        b >>= 1;
    }
    product
}

struct Tables {
    products: [[u8; 256]; 256],
    inverses: [u8; 256],
}

/// Worked out by the compiler, which cannot run a `for` loop.
static TABLES: Tables = {
    let mut tables = Tables { products: [[0; 256]; 256], inverses: [0; 256] };
    let mut pair = 0;
    while pair < 256 * 256 {
        let a = pair / 256;
        let b = pair % 256;
        tables.products[a][b] = long_multiply(a as u8, b as u8);
        if tables.products[a][b] == 1 {
            tables.inverses[a] = b as u8;
        }
        pair += 1;
    }
    tables
};

pub fn inverse(a: u8) -> u8 {
    TABLES.inverses[usize::from(a)]
}

/// `sum += weight × term`, byte by byte. A short term counts as padded with zeroes.
pub fn add_scaled(sum: &mut [u8], weight: u8, term: &[u8]) {
    let times_weight = &TABLES.products[usize::from(weight)];
    for (sum, &byte) in sum.iter_mut().zip(term) {
        *sum ^= times_weight[usize::from(byte)];
    }
}

pub fn scale(bytes: &mut [u8], weight: u8) {
    let times_weight = &TABLES.products[usize::from(weight)];
    for byte in bytes {
        *byte = times_weight[usize::from(*byte)];
    }
}
