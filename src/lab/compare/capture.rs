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
    opened: (Instant, Duration),
}

impl Capture {
    pub fn create(file: OutputFile) -> anyhow::Result<Self> {
        let header = PcapHeader { datalink: DataLink::RAW, ..PcapHeader::default() };
        let writer = PcapWriter::with_header(BufWriter::new(file.draft()?), header).context(FAILED)?;
        Ok(Self { file, writer, opened: (Instant::now(), UNIX_EPOCH.elapsed()?) })
    }

    pub fn write(&mut self, at: Instant, ip_packet: &[u8]) -> anyhow::Result<()> {
        let packet = PcapPacket::new(self.opened.1 + (at - self.opened.0), ip_packet.len() as u32, ip_packet)?;
        self.writer.write_packet(&packet).map(drop).context(FAILED)
    }

    pub fn finish(self) -> anyhow::Result<Saved> {
        let draft = self.writer.into_inner().into_inner().map_err(|error| error.into_error()).context(FAILED)?;
        self.file.commit(draft)
    }
}
