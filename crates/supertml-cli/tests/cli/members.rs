//! Ensembles over folds.

use crate::support::*;

#[test]
fn each_member_holds_out_one_fold() {
    let train = signs(60);
    let folder = Folder::with(&train);
    for method in METHODS {
        let fitted = folder.fit(&format!("{method} --members 3 --oof oof.csv")).json();
        assert_eq!((&fitted["members"], &fitted["validation"]["rows"]), (&3.into(), &60.into()), "{method}");
        let folds = numbers(&folder.text("oof.csv"), "fold");
        assert!([1.0, 2.0, 3.0].iter().all(|number| folds.iter().filter(|&fold| fold == number).count() == 20));
        assert_sound(&folder.predict(&train), 60);
        assert_eq!(folder.names("."), ["model.stml", "new.csv", "oof.csv", "train.csv"]);
    }
}

#[test]
fn members_that_hold_out_the_latest_rows_are_scored_together() {
    let folder = Folder::with(table(50, "day,y", |row| format!("{},{}", row.number / 2, row.sign())));
    let fitted = folder.fit(&format!("{} --members 2 --time day --validation 0.2 --oof oof.csv", METHODS[1])).json();
    assert_eq!((&fitted["members"], &fitted["validation"]["rows"]), (&2.into(), &10.into()));
    let saved = numbers(&folder.ok("predict model.stml train.csv").out, "proba_up");
    for (held_out, saved) in numbers(&folder.text("oof.csv"), "proba_up").into_iter().zip(&saved[40..]) {
        assert!((held_out - saved).abs() < 1e-4);
    }
}

#[test]
fn members_that_cannot_be_had_are_refused() {
    let folder = Folder::with(signs(20));
    folder.refuses("--members 1", "from 2 to 100 for cells, not 1");
    folder.refuses(&format!("{} --members 101", METHODS[1]), "from 1 to 100");
    folder.refuses(&format!("{} --members 2 --validation 0.3", METHODS[1]), "give one");
}
