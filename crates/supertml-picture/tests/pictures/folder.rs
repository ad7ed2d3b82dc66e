use std::collections::HashSet;
use std::fs;
use std::path::Path;

use supertml_picture::{ImageFolder, Mark, Pen, Picture};

use crate::tables::decode;

fn picture_of(row: u32) -> Picture {
    Pen::new().tile(Mark::Digits(&row.to_string()), 16)
}

fn add(folder: &mut ImageFolder, rows: &[u32], labels: Option<&[Option<&str>]>, by_class: bool) {
    folder.add(rows, labels, by_class, || |index: usize| picture_of(rows[index])).unwrap();
}

fn index(dir: &Path) -> Vec<String> {
    fs::read_to_string(dir.join("index.csv")).unwrap().lines().map(String::from).collect()
}

fn folder_names(labels: &[&str]) -> Vec<String> {
    let dir = tempfile::tempdir().unwrap();
    let mut folder = ImageFolder::create(dir.path()).unwrap();
    let rows: Vec<u32> = (0..labels.len() as u32).collect();
    add(&mut folder, &rows, Some(&labels.iter().copied().map(Some).collect::<Vec<_>>()), true);
    folder.finish().unwrap();
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), labels.len() + 1);
    index(dir.path())[1..].iter().map(|line| line.split_once('/').unwrap().0.to_owned()).collect()
}

#[test]
fn batches_go_into_a_folder_per_class() {
    let parent = tempfile::tempdir().unwrap();
    let dir = parent.path().join("new/pictures");
    let mut folder = ImageFolder::create(&dir).unwrap();
    add(&mut folder, &[0, 2], Some(&[Some("cat"), Some(">50K")]), true);
    add(&mut folder, &[3, 4], Some(&[None, Some("cat")]), true);
    assert_eq!(folder.finish().unwrap(), 4);
    let lines = index(&dir);
    let expected = ["cat/0000001.png,1,cat", "%3E50K/0000003.png,3,>50K", "0000004.png,4,", "cat/0000005.png,5,cat"];
    assert_eq!((lines[0].as_str(), &lines[1..]), ("path,row,label", expected.map(String::from).as_slice()));
    for (line, row) in lines[1..].iter().zip([0, 2, 3, 4]) {
        assert_eq!(decode(&fs::read(dir.join(line.split(',').next().unwrap())).unwrap()), picture_of(row));
    }
}

#[test]
fn without_classes_there_is_one_folder() {
    let dir = tempfile::tempdir().unwrap();
    let mut folder = ImageFolder::create(dir.path()).unwrap();
    add(&mut folder, &[0], Some(&[Some("2.5")]), false);
    add(&mut folder, &[1], None, false);
    folder.finish().unwrap();
    assert_eq!(index(dir.path())[1..], ["all/0000001.png,1,2.5", "all/0000002.png,2,"]);
}

#[test]
fn labels_give_safe_names() {
    let cases = [
        ("Iris-setosa", "Iris-setosa"),
        ("very good", "very good"),
        ("1.5", "1.5"),
        ("猫", "猫"),
        ("a/b", "a%2Fb"),
        ("a%2Fb", "a%252Fb"),
        ("a\\b", "a%5Cb"),
        ("..", "%2E%2E"),
        ("<=50K", "%3C=50K"),
        ("-1", "%2D1"),
        ("end ", "end%20"),
        ("nul", "%6Eul"),
        ("COM1.2", "%43OM1.2"),
        ("index.csv", "index%2Ecsv"),
        ("", "%"),
        ("yes", "yes+2"),
        ("Yes", "Yes"),
        ("yes+2", "yes%2B2"),
    ];
    assert_eq!(folder_names(&cases.map(|case| case.0)), cases.map(|case| case.1));
}

#[test]
fn long_labels_give_short_distinct_names() {
    let labels: Vec<String> = (0..20).map(|count| format!("{}{}", "x".repeat(count), "é ".repeat(300))).collect();
    let twins: Vec<String> = labels.iter().map(|label| format!("{label}!")).collect();
    let names = folder_names(&labels.iter().chain(&twins).map(String::as_str).collect::<Vec<_>>());
    assert_eq!(names.iter().map(|name| name.to_lowercase()).collect::<HashSet<_>>().len(), 40);
    assert!(names.iter().all(|name| name.len() < 100 && !name.ends_with([' ', '.'])), "{names:?}");
}

#[test]
fn a_folder_in_use_is_left_alone() {
    let dir = tempfile::tempdir().unwrap();
    let notes = dir.path().join("notes.txt");
    fs::write(&notes, "mine").unwrap();
    assert!(ImageFolder::create(dir.path()).err().unwrap().to_string().contains("is not empty"));
    assert!(ImageFolder::create(&notes).err().unwrap().to_string().contains("notes.txt"));
    assert_eq!((fs::read_dir(dir.path()).unwrap().count(), fs::read(&notes).unwrap()), (1, b"mine".to_vec()));
}
