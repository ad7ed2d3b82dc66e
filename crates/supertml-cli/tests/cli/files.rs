//! Damaged models, and outputs that must not or cannot be written.

use std::process::Stdio;

use crate::support::*;

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let folder = Folder::with(signs(20));
    for method in &METHODS[..2] {
        folder.fit(method);
        let model = folder.bytes("model.stml");
        let altered = |place: usize, byte: u8| [&model[..place], &[byte], &model[place + 1..]].concat();
        let after = |text: &[u8]| model.windows(text.len()).position(|window| window == text).unwrap() + text.len();
        let last_tensor = model.len() - 9;
        for (bytes, words) in [
            (Vec::new(), "cut short"),
            (model[..100].to_vec(), "cut short"),
            (model[..model.len() - 1].to_vec(), "cut short"),
            (signs(20).into_bytes(), "another format"),
            (altered(last_tensor, !model[last_tensor]), "checksum"),
            (altered(after(b"dow"), b'x'), "checksum"),
            (altered(after(br#"format\":"#), b'9'), "format version 9"),
        ] {
            folder.write("bad.stml", bytes);
            folder.fails("predict bad.stml train.csv -o out.csv", words).says("bad.stml");
            folder.fails("inspect bad.stml", words);
        }
    }
    folder.fails("evaluate absent.stml train.csv", "absent.stml");
    assert_eq!(folder.names("."), ["bad.stml", "model.stml", "train.csv"]);
}

#[test]
fn an_output_never_overwrites_an_input() {
    let folder = Folder::with(signs(20));
    folder.write("other.csv", signs(10));
    std::fs::hard_link(folder.path("train.csv"), folder.path("link.csv")).unwrap();
    folder.fit("");
    let model = folder.bytes("model.stml");
    for flags in [
        "-o ./train.csv",
        "-o link.csv",
        "--oof train.csv",
        "--test other.csv -o other.csv",
        "--test other.csv --oof other.csv",
        "--method vf --importance other.csv --oof other.csv",
        "--method ef --weights model.stml",
    ] {
        folder.refuses(flags, "would overwrite");
    }
    folder.refuses("-o both.csv --oof both.csv", "given twice");
    folder.fails("predict model.stml train.csv -o link.csv", "would overwrite");
    folder.fails("predict model.stml train.csv -o model.stml", "would overwrite");
    folder.fails("render train.csv -o .", "not empty");
    folder.fails("render train.csv -o train.csv", "train.csv");
    assert_eq!((folder.text("train.csv"), folder.text("other.csv")), (signs(20), signs(10)));
    assert!(folder.bytes("model.stml") == model);
}

#[test]
fn a_bad_output_path_is_found_before_the_table_is_read() {
    let folder = Folder::with("");
    folder.write("locked.stml", "precious");
    let mut permissions = folder.path("locked.stml").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(folder.path("locked.stml"), permissions).unwrap();
    folder.refuses("-o locked.stml", "read-only");
    folder.refuses("-o absent/model.stml", "no folder absent");
    folder.refuses("-o .", "a folder");
    folder.refuses("--oof oof.xlsx", "ends in .csv");
}

#[test]
fn a_failed_prediction_leaves_the_old_output() {
    let folder = Folder::with(signs(20));
    folder.fit("");
    folder.write("out.csv", "precious");
    folder.write("new.csv", signs(30) + "12..5,0.1,red,up\n");
    folder.fails("predict model.stml new.csv -o out.csv", "line 32 (data row 31), column \"x\": \"12..5\"");
    assert_eq!(folder.text("out.csv"), "precious");
    assert_eq!(folder.names("."), ["model.stml", "new.csv", "out.csv", "train.csv"]);
}

const PRINTING: [&str; 3] =
    ["predict model.stml train.csv", "evaluate model.stml train.csv", "inspect train.csv --json"];

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::with(signs(20));
    folder.refuses("-o /dev/full", "No space left");
    folder.fit("");
    folder.fails("predict model.stml train.csv -o /dev/full", "No space left");
    for arguments in PRINTING {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        Run::from(folder.command(arguments).stdout(full).output().unwrap()).failed("No space left");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::with(signs(20));
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    assert!(folder.command("fit train.csv --target y").stdout(closed()).stderr(closed()).status().unwrap().success());
    for arguments in PRINTING {
        let run = Run::from(folder.command(arguments).stdout(closed()).output().unwrap());
        assert_eq!((run.code, &run.err[..]), (Some(0), ""), "{arguments}");
    }
}
