//! The paper's methods, on a tiny backbone with a random start.

use std::net::TcpListener;

use crate::support::*;

#[test]
fn both_methods_learn_classes() {
    let folder = Folder::with(signs(160));
    folder.write("test.csv", signs(60));
    for flags in ["--method ef --gauges", "--method vf --stages 2"] {
        let fitted = folder.fit(&format!("{flags} {MICRO} --epochs 12 --learning-rate 0.003 --test test.csv")).json();
        assert_eq!(fitted["validation"]["rows"], 16);
        assert!(metric(&fitted["test"], "accuracy") > 0.85, "{flags}: {fitted}");
    }
    assert_eq!(folder.names("."), ["model.stml", "test.csv", "train.csv"]);
}

#[test]
fn regression_is_learned_in_the_units_of_the_target() {
    let folder = Folder::with(table(160, "y", |row| (5000.0 + 100.0 * row.x).to_string()));
    let fitted = folder.fit(&format!("--method ef {MICRO} --gauges --stages 2 --epochs 10 --test train.csv")).json();
    assert!(metric(&fitted["test"], "r2") > 0.7, "{fitted}");
}

#[test]
fn a_batch_of_one_row_trains() {
    let train = signs(9);
    let folder = Folder::with(&train);
    for batch in [1, 2, 8, 1000] {
        let run = folder.fit(&format!("{} --validation 0 --batch-size {batch}", METHODS[1]));
        assert_eq!(run.err.contains("Batches hold 2 rows"), batch == 1);
        assert_sound(&folder.predict(&train), 9);
    }
}

#[test]
fn the_size_that_is_advised_is_the_one_that_auto_picks() {
    let folder = Folder::with(signs(12));
    let flags = "--method ef --backbone resnet_micro --epochs 1";
    let fitted = folder.fit(&format!("{flags} --size auto --stages 2")).never_says("too small").json();
    assert_eq!(fitted["stages"], 2);
    folder.fit(&format!("{flags} --size 16")).says("too small to read").says(&format!("--size {}", fitted["size"]));
}

#[test]
fn every_backbone_is_listed_and_each_family_trains_and_predicts() {
    let train = signs(6);
    let folder = Folder::with(&train);
    let listed = folder.ok("inspect --backbones").out;
    for name in [
        "seresnet50",
        "senet154",
        "legacy_senet154",
        "polynet",
        "nasnetalarge",
        "pnasnet5large",
        "mobilenetv3_small_100",
    ] {
        assert!(listed.contains(&format!("  {name}")), "{listed}");
        let flags =
            format!("--method ef --backbone {name} --weights none --stages 1 --size auto --epochs 1 --drop colour");
        assert_eq!(folder.fit(&flags).json()["size"] == 75, name == "polynet");
        assert_sound(&folder.predict(&train), 6);
    }
    assert_eq!(folder.fit("--method ef --backbone polynet --weights none --stages 1 --epochs 1").json()["size"], 331);
    folder.refuses("--method ef --backbone polynet", "polynet-f71d82a5.pth");
    folder.refuses("--method ef --backbone polynet --size 64", "at least 75 pixels");
}

#[test]
fn a_loss_that_is_not_finite_stops_the_fit() {
    Folder::with(signs(60)).refuses(&format!("{} --learning-rate 1e30", METHODS[1]), "no longer finite in epoch 1");
}

/// A model file is a safetensors file with timm's names, so it can stand for pretrained weights.
#[test]
fn weights_come_from_a_file_that_must_suit_the_backbone() {
    let folder = Folder::with(signs(20));
    folder.fit(&format!("{} -o start.stml", METHODS[1]));
    folder.fit(&format!("{} --weights start.stml", METHODS[1]));
    assert!(folder.bytes("model.stml") != folder.bytes("start.stml"));
    folder.fit("--backbone resnet_micro --weights start.stml -o cells.stml");
    assert_sound(&folder.ok("predict cells.stml train.csv").out, 20);
    folder.refuses("--method ef --size 32 --weights start.stml", "has the shape");
    folder.refuses("--method ef --size 32 --weights cells.stml", "is missing");
    folder.refuses("--method ef --size 32 --weights train.csv", "not a safetensors file");
}

#[test]
fn only_pretrained_weights_need_the_network() {
    let folder = Folder::with(signs(20));
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let offline = |arguments: &str| {
        let mut command = folder.command(arguments);
        command.env("HF_ENDPOINT", format!("http://{closed}")).env("HF_HOME", folder.path("cache"));
        for name in ["HF_TOKEN", "ALL_PROXY", "all_proxy", "HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"] {
            command.env_remove(name);
        }
        Run::from(command.output().unwrap())
    };
    offline("fit train.csv --target y --method ef --size 32").failed("--weights FILE").says("resnet18");
    assert_eq!(offline("fit train.csv --target y").code, Some(0));
    assert_sound(&offline("predict model.stml train.csv").out, 20);
}

#[cfg(not(feature = "gpu"))]
#[test]
fn a_build_without_gpu_support_says_how_to_get_it() {
    let folder = Folder::with(signs(20));
    folder.refuses(&format!("{} --device gpu", METHODS[1]), "--features gpu");
    folder.fit(METHODS[1]);
    folder.fails("predict model.stml train.csv --device gpu", "--features gpu");
}
