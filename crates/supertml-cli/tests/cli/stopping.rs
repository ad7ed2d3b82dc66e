//! Fits that end early: by the clock, by Ctrl-C, or killed.

use std::process::{Child, Stdio};
use std::time::Duration;

use crate::support::*;

const CHECKPOINT: &str = "model.stml.checkpoint";

/// Starts a fit, and returns once it has finished an epoch.
fn start(folder: &Folder, flags: &str) -> Child {
    let mut command = folder.command(&format!("fit train.csv --target y {flags}"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !folder.path(CHECKPOINT).exists() {
        assert!(child.try_wait().unwrap().is_none(), "the fit ended before its first checkpoint");
        std::thread::sleep(Duration::from_millis(1));
    }
    child
}

#[test]
fn a_time_limit_ends_a_fit_with_a_model() {
    let folder = Folder::with(signs(60));
    let endless = format!("--method ef {MICRO} --epochs 100000000");
    for flags in
        ["--time-limit 0.000001", &format!("{endless} --time-limit 0.000001"), &format!("{endless} --time-limit 0.3")]
    {
        let run = folder.fit(flags);
        assert_eq!(run.err.contains("The time limit ended training"), flags.contains("--epochs"), "{}", run.err);
        assert_sound(&folder.predict(&signs(5)), 5);
        assert!(!folder.path(CHECKPOINT).exists());
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_the_best_model_and_keeps_the_checkpoint() {
    let folder = Folder::with(signs(60));
    let child = start(&folder, &format!("--method ef {MICRO} --epochs 100000000"));
    let sent = std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert!(sent.success());
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!(run.says("Saved model.stml").says("--resume").code, Some(130));
    assert_eq!(folder.names("."), ["model.stml", CHECKPOINT, "train.csv"]);
    assert_sound(&folder.predict(&signs(5)), 5);
}

#[test]
fn a_killed_fit_resumes_to_the_model_of_an_unbroken_one() {
    let folder = Folder::with(signs(300));
    let flags = format!("--method vf {MICRO} --epochs 12");
    folder.fit(&format!("{flags} --resume -o unbroken.stml")).says("no checkpoint");
    let mut child = start(&folder, &flags);
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!folder.path("model.stml").exists());

    folder.write("importance.csv", "x,1\nz,1\ncolour,50\n");
    for other in ["--seed 1", "--drop z", "--batch-size 7", "--importance importance.csv"] {
        folder.refuses(&format!("{flags} --resume {other}"), "another table or other settings");
    }
    folder.fit(&format!("{flags} --resume --threads 1")).says("Resuming after epoch");
    assert!(folder.bytes("model.stml") == folder.bytes("unbroken.stml"));
    assert!(!folder.path(CHECKPOINT).exists());

    folder.write(CHECKPOINT, "rubbish");
    folder.refuses(&format!("{flags} --resume"), "is not a SuperTML checkpoint");
}
