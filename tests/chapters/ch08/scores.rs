//! The score file, as spreadsheets save it, as servers share it, and when a save is cut short.

use std::fs;
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use serde_json::json;
use socketlab::chapters::ch08_frisbee::scores::{FILE_NAME, ScoreFolder};
use socketlab::games::frisbee::protocol::FlightTime;
use socketlab::games::frisbee::score_file::{MAX_FILE_BYTES, Score, parse};

use crate::common::{self, Program};

const SAVER_FOLDER: &str = "SOCKETLAB_TEST_SAVER_FOLDER";

fn score(name: &str, ms: u32) -> Score {
    Score { name: name.parse().unwrap(), time: FlightTime(ms), when: "2027-01-02 15:04:05".to_owned() }
}

fn times(bytes: &[u8]) -> Vec<u32> {
    let file = parse(bytes).unwrap();
    assert_eq!(file.unreadable, []);
    file.scores.iter().map(|score| score.time.0).collect()
}

fn run(words: &str, folder: &Path) -> common::Finished {
    let mut command = Command::new(env!("CARGO_BIN_EXE_socketlab"));
    Program::spawn(command.arg("ch08").args(words.split(' ')).arg("--data-dir").arg(folder)).finish()
}

#[test]
fn a_kept_line_cannot_change_the_encoding_of_the_saved_file() {
    for mark in [&b"\xff\xfe"[..], b"\xfe\xff", b"\xef\xbb\xbf"] {
        let file = parse(&[b"\n", mark, b"junk\nmore junk\n"].concat()).unwrap();
        assert_eq!((file.unreadable.len(), parse(&file.to_bytes())), (2, Ok(file)));
    }
}

#[test]
fn a_file_that_a_spreadsheet_saved_again_still_reads() {
    let unicode_text = "\u{feff}Bo\t31000\t1/2/2027 15:04\r\nさくら\t23460\t1/2/2027 15:05\r\n";
    let saved: [Vec<u8>; 7] = [
        "\u{feff}Bo,31000,1/2/2027 15:04\r\nさくら,23460,1/2/2027 3:05 PM\r\n".into(),
        "Bo;31.000;02.01.2027 15:04\nさくら;23460,00;02.01.2027 15:05\n;;\n".into(),
        "\"Bo\",\"31,000\",\"Jan 2, 2027\",,\n\n\"さくら\",\"23,460.00\",\"2027-01-02T15:05:00\",,".into(),
        "Bo , 31000.000 , 46389.63\rさくら , 23\u{a0}460 , 2027/1/2\r".into(),
        ",Bo,3.10000E+04,2027-01-02\n,さくら,23460.0,2027-01-02\n".into(),
        unicode_text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        unicode_text.into(),
    ];
    for bytes in saved {
        assert_eq!(times(&bytes), [23_460, 31_000], "{}", bytes.escape_ascii());
        assert_eq!(parse(&bytes).unwrap().scores[0].name.as_str(), "さくら");
    }
}

#[test]
fn a_time_that_could_be_misread_is_not_guessed_at() {
    for time in ["23.46", "23.00", "2.35E+04", "00:23:46", "-5", "0", "1,23,4", "23460.5", "99999999999", "."] {
        let file = parse(format!("Ann;{time};2027-01-02").as_bytes()).unwrap();
        assert!(file.unreadable[0].cause.contains("is not a whole number of milliseconds"), "{time}");
    }
}

#[test]
fn an_unreadable_line_is_reported_by_number_and_survives_a_save() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(FILE_NAME);
    fs::write(&path, b"Bo,31000,1/2/2027 15:04\n\n\"Cy,2x0\x1b\nRen\xe9,20000,2027-01-02\n").unwrap();
    let shown = run("scores --json", folder.path());
    assert_eq!((shown.code, &shown.json()["scores"]), (Some(0), &json!([{"name": "Bo", "ms": 31_000}])));
    assert!(
        shown.stderr.contains("line 3 is kept") && shown.stderr.contains("line 4 is kept but not counted: it is not")
    );

    ScoreFolder::new(folder.path().into()).add(&[score("Ann", 23_460)]).unwrap();
    let expected = b"Ann,23460,2027-01-02 15:04:05\nBo,31000,1/2/2027 15:04\n\"Cy,2x0\x1b\nRen\xe9,20000,2027-01-02\n";
    assert_eq!(fs::read(&path).unwrap(), expected);
    assert!(run("scores", folder.path()).stdout.contains(" 1. 00:23:46  2027-01-02 15:04:05  Ann"));
}

#[test]
fn a_file_that_cannot_be_read_is_never_written_over_and_the_game_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run("scores --json", &folder.path().join("none")).assert_ok().json()["scores"], json!([]));
    let path = folder.path().join(FILE_NAME);
    let huge = vec![b'x'; MAX_FILE_BYTES + 1];
    fs::write(&path, &huge).unwrap();
    assert!(ScoreFolder::new(folder.path().into()).add(&[score("Ann", 1000)]).is_err());
    assert!(fs::read(&path).unwrap() == huge);
    run("scores", folder.path()).assert_failed("it is over 1 MiB");
    assert!(run("solo", folder.path()).assert_ok().log().contains("server unsaved"));
}

#[test]
fn servers_that_share_a_folder_lose_none_of_each_others_times_and_keep_thirty() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for server in 0..4 {
            let scores = ScoreFolder::new(folder.path().join("new"));
            scope.spawn(move || {
                for run in 0..10 {
                    scores.add(&[score("Ann", 1 + run * 4 + server)]).unwrap();
                }
            });
        }
    });
    assert_eq!(times(&fs::read(folder.path().join("new").join(FILE_NAME)).unwrap()), Vec::from_iter(1..=30));
}

#[test]
fn a_held_lock_fails_a_save_and_names_itself() {
    let folder = tempfile::tempdir().unwrap();
    let lock = fs::File::create(folder.path().join("hiscore-frisbee.lock")).unwrap();
    lock.lock().unwrap();
    let error = ScoreFolder::new(folder.path().into()).add(&[score("Ann", 1000)]).unwrap_err();
    assert!(format!("{error:#}").contains("another program holds the lock"), "{error:#}");
}

/// Making a symbolic link takes special rights on Windows.
#[cfg(unix)]
#[test]
fn a_save_goes_through_a_symbolic_link_even_to_a_file_that_is_not_there_yet() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("data")).unwrap();
    let link = folder.path().join("data").join(FILE_NAME);
    std::os::unix::fs::symlink("../real.txt", &link).unwrap();
    for ms in [2000, 1000] {
        ScoreFolder::new(folder.path().join("data")).add(&[score("Ann", ms)]).unwrap();
    }
    assert!(link.is_symlink());
    assert_eq!(times(&fs::read(folder.path().join("real.txt")).unwrap()), [1000, 2000]);
}

#[test]
fn a_stored_name_that_a_server_would_now_refuse_still_reads() {
    assert_eq!(times("\u{3164},1000,2027-01-02\nAnn\u{34f},2000,2027-01-02\n".as_bytes()), [1000, 2000]);
}

/// Starts copies of itself, which save ever better times as fast as they can until they are killed.
#[test]
fn a_process_killed_while_saving_leaves_the_old_table_or_the_new_one() {
    if let Some(folder) = std::env::var_os(SAVER_FOLDER) {
        let scores = ScoreFolder::new(folder.into());
        for ms in (1..scores.add(&[]).unwrap()[0].time.0).rev() {
            scores.add(&[score("Ann", ms)]).unwrap();
            println!("saved");
        }
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let first = Vec::from_iter((100_000..100_030).map(|ms| score("Ann", ms)));
    ScoreFolder::new(folder.path().into()).add(&first).unwrap();
    for moment in 0..25 {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut saver =
            Program::spawn(command.args(["--nocapture", "a_process_killed"]).env(SAVER_FOLDER, folder.path()));
        saver.wait_for("saved");
        // Not a wait for anything: it moves the kill to another point of the save.
        std::thread::sleep(std::time::Duration::from_micros(130 * moment));
        drop(saver);
        let times = times(&fs::read(folder.path().join(FILE_NAME)).unwrap());
        assert_eq!(times, Vec::from_iter(times[0]..times[0] + 30));
    }
}

proptest! {
    #![proptest_config(common::seeded(128))]

    #[test]
    fn saving_keeps_every_score_and_every_unreadable_line(
        lines in prop::collection::vec(prop_oneof![
            "[a-cé]{1,3}[,;]\"?[0-9.,]{1,6}\"?[,;]\"?2027[-, 1\"]{0,4}".prop_map(String::into_bytes),
            prop::collection::vec(any::<u8>(), 0..12),
        ], 0..8),
    ) {
        let before = parse(&[b"Ann,1,2027\n".to_vec(), lines.join(&b'\n')].concat()).unwrap();
        let after = parse(&before.to_bytes()).unwrap();
        assert_eq!(after.scores, before.scores);
        assert!(after.unreadable.iter().map(|line| &line.bytes).eq(before.unreadable.iter().map(|line| &line.bytes)));
    }
}
