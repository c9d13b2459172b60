//! Deltas: say only how a table differs from a *baseline*, an earlier one that the other end is known to have.
//!
//! ```text
//! delta    entry…  111
//! entry    0    gap  change…      a row of the baseline changed: how far each field moved
//!          10   gap  field…       a new row: each field in full
//!          110  gap               a row of the baseline is gone
//! ```
//!
//! `gap` is how many ids were passed over since the last entry, so a row that did not change costs nothing. Against
//! an empty baseline every row is new, so a whole table needs no format of its own.

use super::bits::{BitReader, BitWriter};

/// A decoded table starts with room for this many more rows than its baseline, so that it seldom has to grow.
const SPARE_ROWS: usize = 8;

/// One thing in the world, as whole numbers. A table is a slice of rows in rising order of id.
///
/// ```
/// use socketlab::netcode::Row;
///
/// let (x, y) = (12.4_f32, 80.9_f32);
/// let row = Row { id: 3, fields: [x.round() as u32, y.round() as u32] };
/// assert_eq!(row.fields, [12, 81]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row<const N: usize> {
    pub id: u32,
    pub fields: [u32; N],
}

/// What both ends must agree on about a table. No count of bits may be over [`super::MAX_BITS`].
///
/// ```
/// use socketlab::netcode::{BitReader, BitWriter, Layout, Row};
///
/// let layout = Layout { ids: 100, bits: [10, 10], usual_gap_bits: 2, usual_change_bits: [2, 2] };
/// let baseline = [Row { id: 1, fields: [500, 20] }, Row { id: 2, fields: [7, 900] }];
/// let table = [baseline[0], Row { id: 2, fields: [8, 900] }];
///
/// let mut writer = BitWriter::default();
/// layout.encode(&baseline, &table, &mut writer);
/// let delta = writer.finish();
/// assert_eq!(delta.len(), 2);
/// assert_eq!(layout.decode(&baseline, &mut BitReader::new(&delta)).unwrap(), table);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Layout<const N: usize> {
    /// Every id is below this, which also limits how large a table a peer can make you hold.
    pub ids: u32,
    /// The size of each field. A field wraps around, so an angle that goes from 255 to 0 has moved by 1.
    pub bits: [u32; N],
    /// How many bits a gap and each field's change usually need. A bad guess costs bytes, and nothing else.
    pub usual_gap_bits: u32,
    pub usual_change_bits: [u32; N],
}

/// Each is written as this many ones, and then a zero unless it is the last.
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Changed = 0,
    New = 1,
    Gone = 2,
    End = 3,
}

impl<const N: usize> Layout<N> {
    /// Writes what turns `baseline` into `table`.
    pub fn encode(&self, baseline: &[Row<N>], table: &[Row<N>], out: &mut BitWriter) {
        let mut next_id = 0;
        let mut begin = |entry: Entry, id: u32, out: &mut BitWriter| {
            entry.write(out);
            out.put_small(id - next_id, self.usual_gap_bits);
            next_id = id + 1;
        };
        let mut baseline = baseline.iter().peekable();
        for row in table {
            while let Some(gone) = baseline.next_if(|old| old.id < row.id) {
                begin(Entry::Gone, gone.id, out);
            }
            match baseline.next_if(|old| old.id == row.id) {
                Some(old) if old == row => {}
                Some(old) => {
                    begin(Entry::Changed, row.id, out);
                    for field in 0..N {
                        let change = change(old.fields[field], row.fields[field], self.bits[field]);
                        out.put_small(change, self.usual_change_bits[field]);
                    }
                }
                None => {
                    begin(Entry::New, row.id, out);
                    for field in 0..N {
                        out.put(row.fields[field], self.bits[field]);
                    }
                }
            }
        }
        for gone in baseline {
            begin(Entry::Gone, gone.id, out);
        }
        Entry::End.write(out);
    }

    /// Rebuilds the table, or gives `None` if the bits are not a delta against this `baseline`.
    pub fn decode(&self, baseline: &[Row<N>], bits: &mut BitReader) -> Option<Vec<Row<N>>> {
        let mut table = Vec::with_capacity(baseline.len() + SPARE_ROWS);
        let mut baseline = baseline.iter().copied().peekable();
        let mut next_id = 0;
        loop {
            let entry = Entry::read(bits)?;
            if entry == Entry::End {
                table.extend(baseline);
                return Some(table);
            }
            let gap = bits.take_small(self.usual_gap_bits)?;
            let id = next_id + gap;
            if id >= self.ids {
                return None;
            }
            next_id = id + 1;
            while let Some(unchanged) = baseline.next_if(|old| old.id < id) {
                table.push(unchanged);
            }
            let mut fields = [0; N];
            match (entry, baseline.next_if(|old| old.id == id)) {
                (Entry::Changed, Some(old)) => {
                    for (field, value) in fields.iter_mut().enumerate() {
                        let change = bits.take_small(self.usual_change_bits[field])?;
                        *value = apply(old.fields[field], change, self.bits[field]);
                    }
                }
                (Entry::New, None) => {
                    for (value, size) in fields.iter_mut().zip(self.bits) {
                        *value = bits.take(size)?;
                    }
                }
                (Entry::Gone, Some(_)) => continue,
                _ => return None,
            }
            table.push(Row { id, fields });
        }
    }
}

impl Entry {
    #[inline]
    fn write(self, out: &mut BitWriter) {
        let ones = self as u32;
        let bits = if self == Self::End { ones } else { ones + 1 };
        out.put((1 << ones) - 1, bits);
    }

    #[inline]
    fn read(bits: &mut BitReader) -> Option<Self> {
        for entry in [Self::Changed, Self::New, Self::Gone] {
            if bits.take(1)? == 0 {
                return Some(entry);
            }
        }
        Some(Self::End)
    }
}

/// The shorter way round from `old` to `new`, numbered 0, -1, 1, -2, 2 … so that a small step is a small number.
fn change(old: u32, new: u32, bits: u32) -> u32 {
    // Shifting up and back down as a signed number spreads the field's top bit, which makes it the sign.
    let unused_bits = u32::BITS - bits;
    let step = (new.wrapping_sub(old) << unused_bits) as i32 >> unused_bits;
    let ones_if_negative = step >> (i32::BITS - 1);
    ((step << 1) ^ ones_if_negative) as u32
}

fn apply(old: u32, change: u32, bits: u32) -> u32 {
    let ones_if_negative = (change & 1).wrapping_neg();
    let step = (change >> 1) ^ ones_if_negative;
    old.wrapping_add(step) % (1 << bits)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;

    const LAYOUT: Layout<2> = Layout { ids: 40, bits: [2, 24], usual_gap_bits: 1, usual_change_bits: [0, 3] };

    fn table() -> impl Strategy<Value = Vec<Row<2>>> {
        let fields = (0..4u32, prop_oneof![0..2u32, 0..1u32 << 24]);
        let rows = btree_map(0..LAYOUT.ids, fields, 0..30);
        rows.prop_map(|rows| rows.into_iter().map(|(id, (a, b))| Row { id, fields: [a, b] }).collect())
    }

    fn delta(baseline: &[Row<2>], table: &[Row<2>]) -> Vec<u8> {
        let mut out = BitWriter::default();
        LAYOUT.encode(baseline, table, &mut out);
        out.finish()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_delta_turns_any_table_into_any_other(baseline in table(), table in table()) {
            prop_assert_eq!(delta(&table, &table).len(), 1);
            let bytes = delta(&baseline, &table);
            prop_assert_eq!(LAYOUT.decode(&baseline, &mut BitReader::new(&bytes)), Some(table));
            prop_assert_eq!(LAYOUT.decode(&baseline, &mut BitReader::new(&bytes[..bytes.len() - 1])), None);
        }

        #[test]
        fn junk_gives_a_proper_table_or_none(baseline in table(), junk in vec(any::<u8>(), 0..40)) {
            let table = LAYOUT.decode(&baseline, &mut BitReader::new(&junk)).unwrap_or_default();
            prop_assert!(table.is_sorted_by(|a, b| a.id < b.id));
            prop_assert!(table.iter().all(|row| row.id < LAYOUT.ids && row.fields[0] < 4));
        }
    }
}
