//! A pcap file of the kernel wire, for Wireshark.
//!
//! Each packet is recorded as it enters the link, the dropped ones too, so every retransmission follows its original.

use std::io::BufWriter;
use std::time::{Duration, Instant, UNIX_EPOCH};

use anyhow::Context;
use atomic_write_file::AtomicWriteFile;
use pcap_file::DataLink;
use pcap_file::pcap::{PcapHeader, PcapPacket, PcapWriter};

use crate::app::output_file::{OutputFile, Saved};

const FAILED: &str = "cannot write the packet capture";

pub struct Capture {
    file: OutputFile,
    writer: PcapWriter<BufWriter<AtomicWriteFile>>,
    /// One moment on both clocks, since the file wants the time of day.
    opened: Instant,
    opened_since_1970: Duration,
}

impl Capture {
    pub fn create(file: OutputFile) -> anyhow::Result<Self> {
        let header = PcapHeader { datalink: DataLink::RAW, ..PcapHeader::default() };
        let writer = PcapWriter::with_header(BufWriter::new(file.draft()?), header).context(FAILED)?;
        Ok(Self { file, writer, opened: Instant::now(), opened_since_1970: UNIX_EPOCH.elapsed()? })
    }

    pub fn write(&mut self, at: Instant, ip_packet: &[u8]) -> anyhow::Result<()> {
        let since_1970 = self.opened_since_1970 + (at - self.opened);
        let packet = PcapPacket::new(since_1970, ip_packet.len() as u32, ip_packet)?;
        self.writer.write_packet(&packet).context(FAILED)?;
        Ok(())
    }

    pub fn finish(self) -> anyhow::Result<Saved> {
        let buffered = self.writer.into_inner();
        let draft = buffered.into_inner().map_err(|error| error.into_error()).context(FAILED)?;
        self.file.commit(draft)
    }
}
