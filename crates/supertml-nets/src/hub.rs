//! Pretrained weights from the Hugging Face hub, through its usual cache.
//!
//! `hf_hub` keeps the cache. Its downloader asks for a file's revision by a ranged GET, which mirrors may answer
//! without one, so the download asks by HEAD as the hub's Python client does.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use hf_hub::{Cache, Repo};

use crate::{Backbone, Error, Result, Source};

const FILE: &str = "model.safetensors";
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) fn fetch(backbone: &Backbone) -> Result<PathBuf> {
    let cache = env::var_os("HF_HUB_CACHE").map_or_else(Cache::from_env, |folder| Cache::new(folder.into()));
    let repo = Repo::model(format!("timm/{}", backbone.name));
    let fetched = cache.repo(repo.clone()).get(FILE).map_or_else(|| download(&cache, repo), Ok);
    let address = match backbone.source {
        Source::HubOr(address) => address.to_owned(),
        _ => format!("https://huggingface.co/timm/{}/resolve/main/{FILE}", backbone.name),
    };
    fetched.map_err(|cause| Error::Download { backbone: backbone.name, address, cause: cause.to_string() })
}

fn download(cache: &Cache, repo: Repo) -> std::result::Result<PathBuf, Box<dyn std::error::Error>> {
    if env::var("HF_HUB_OFFLINE").is_ok_and(|value| ["1", "on", "yes", "true"].contains(&&value.to_lowercase()[..])) {
        return Err("HF_HUB_OFFLINE is set".into());
    }
    let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let url = |revision: &str| format!("{}/{}/resolve/{revision}/{FILE}", hub.trim_end_matches('/'), repo.url());
    let agent = || ureq::builder().try_proxy_from_env(true).timeout_connect(PATIENCE).timeout_read(PATIENCE);

    let answer = agent().redirects(0).build().head(&url("main")).call()?;
    let commit = answer.header("x-repo-commit").filter(|commit| commit.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let commit = commit.ok_or("the hub named no revision")?;
    let folder = cache.path().join(repo.folder_name()).join("snapshots").join(commit);
    std::fs::create_dir_all(&folder)?;
    let mut file = tempfile::Builder::new().make_in(&folder, |path| std::fs::File::create_new(path))?;
    std::io::copy(&mut agent().build().get(&url(commit)).call()?.into_reader(), &mut file)?;
    file.persist(folder.join(FILE))?;
    cache.repo(repo).create_ref(commit)?;
    Ok(folder.join(FILE))
}
